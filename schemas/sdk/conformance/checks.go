package conformance

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/ael-lang/ael/schemas/packpb"
	"github.com/ael-lang/ael/schemas/sdk"
)

var checks = []struct {
	name string
	run  func(*subject, context.Context) error
}{
	{"tells the runtime's version, with a program or without", (*subject).tellsVersion},
	{"gives the same answers each time", (*subject).repeatsItself},
	{"plans only absolute paths, and no folder that holds everything", (*subject).plansNarrowPaths},
	{"takes no data file for code", (*subject).namesOnlyCode},
	{"refuses a runtime that is something else", (*subject).refusesStranger},
	{"passes arguments exactly", (*subject).passesArguments},
	{"runs under a memory limit", (*subject).runsWithMemoryLimit},
}

func (s *subject) tellsVersion(ctx context.Context) error {
	if !s.probe.Runs() {
		return nil // There is no runtime to ask.
	}
	if version := s.plan.GetVersion(); !regexp.MustCompile(`^v?\d+(\.\d+)*`).MatchString(version) {
		return fmt.Errorf("the version is %q, and should be such as 3.1.2", version)
	}
	bare, err := s.planFor(ctx, &packpb.Declaration{Dir: s.declared.GetDir(), Start: "cold"}, s.probed)
	if err != nil || bare.GetVersion() != s.plan.GetVersion() {
		return errors.Join(fmt.Errorf("with no program, as ael doctor asks, the version is %q", bare.GetVersion()), err)
	}
	return nil
}

func (s *subject) repeatsItself(ctx context.Context) error {
	for range 5 {
		probe, err := s.pack.Probe(ctx, &packpb.ProbeRequest{Declaration: s.declared})
		if err != nil {
			return err
		}
		plan, err := s.planFor(ctx, s.declared, s.probed)
		if err != nil {
			return err
		}
		if !proto.Equal(probe, s.probe) || !proto.Equal(plan, s.plan) {
			return errors.New("the same question had two answers, and ael keeps only the first")
		}
	}
	return nil
}

func (s *subject) plansNarrowPaths(context.Context) error {
	home, _ := os.UserHomeDir() // With no home, there is none to give away.
	for _, path := range slices.Concat(s.plan.GetRuntimeDirs(), s.plan.GetLinkedDirs(), s.plan.GetLibraries(), s.plan.GetCodeDirs(), s.plan.GetWatch()) {
		if !filepath.IsAbs(path) {
			return fmt.Errorf("%q is not an absolute path", path)
		}
	}
	for _, path := range slices.Concat(s.plan.GetRuntimeDirs(), s.plan.GetLinkedDirs()) {
		for _, held := range []string{home, s.declared.GetProject(), "/etc"} {
			if below, err := filepath.Rel(path, held); err == nil && filepath.IsLocal(below) {
				return fmt.Errorf("%s is planned as the runtime's, and would give away %s", path, held)
			}
		}
	}
	return nil
}

func (s *subject) namesOnlyCode(ctx context.Context) error {
	described, err := s.pack.Describe(ctx, &packpb.DescribeRequest{})
	if err != nil {
		return err
	}
	for _, pattern := range slices.Concat(s.plan.GetCodeFiles(), described.GetClaims()) {
		if err := sdk.CheckCodePattern(pattern); err != nil {
			return err
		}
	}
	return nil
}

func (s *subject) refusesStranger(ctx context.Context) error {
	if !s.probe.Runs() {
		return nil
	}
	for _, probed := range []string{"", "hello\n", "\xff\x00"} {
		_, err := s.planFor(ctx, s.declared, []byte(probed))
		if sdk.AsRefusal(err) == nil {
			return errors.Join(fmt.Errorf("when the probe prints %q, Plan should return an error", probed), err)
		}
	}
	return nil
}

// arguments are what a runtime or a shell might take for its own.
var arguments = []string{"--version", "a b", "$(id)", "", "--", "-e", "@args", "*", "café"}

func (s *subject) passesArguments(ctx context.Context) error {
	return s.printsArguments(ctx, s.plan)
}

func (s *subject) runsWithMemoryLimit(ctx context.Context) error {
	limited := proto.CloneOf(s.declared)
	limited.Memory = 256 << 20
	plan, err := s.planFor(ctx, limited, s.probed)
	if err != nil {
		return err
	}
	return s.printsArguments(ctx, plan)
}

func (s *subject) printsArguments(ctx context.Context, plan *packpb.PlanResponse) error {
	output, err := s.runPlan(ctx, plan, arguments)
	if err == nil && output != strings.Join(arguments, "\n")+"\n" {
		return fmt.Errorf("given %q, the sample printed %q", arguments, output)
	}
	return err
}
