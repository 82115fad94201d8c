// Package conformance checks a runtime pack over real gRPC, against its real runtime.
//
// Like any test of the author's own code, it runs the pack, the probe and the
// sample unconfined.
package conformance

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/hashicorp/go-plugin"

	"github.com/ael-lang/ael/schemas/packpb"
	"github.com/ael-lang/ael/schemas/sdk"
)

// patience bounds each check.
const patience = time.Minute

// A Sample is a call whose program prints each of its arguments on a line of its own.
type Sample struct {
	// Program is a path. The suite runs a copy of its folder.
	Program string
	// Options is a JSON object of the pack's own fields.
	Options string
}

// FindSample returns the sample in a pack's source folder: testdata/args.EXTENSION,
// with the pack's own fields in testdata/options.json if it needs any.
func FindSample(packFolder string) (Sample, error) {
	folder := filepath.Join(packFolder, "testdata")
	entries, _ := os.ReadDir(folder) // With no folder there is no sample, which is said below.
	options, _ := os.ReadFile(filepath.Join(folder, "options.json"))
	sample := Sample{Options: string(options)}
	for _, entry := range entries {
		if matched, _ := filepath.Match("args.*", entry.Name()); matched {
			sample.Program = filepath.Join(folder, entry.Name())
		}
	}
	if sample == (Sample{}) {
		return sample, fmt.Errorf("%s has no sample: add a program named args.EXTENSION that prints each of its arguments on a line", folder)
	}
	return sample, nil
}

// A Result is how one check went. Err is nil if it passed.
type Result struct {
	Name string
	Err  error
}

// Run starts the pack's binary and makes every check. If the pack cannot plan
// its sample at all, that is the only result.
func Run(ctx context.Context, binary string, sample Sample) []Result {
	const first = "starts and plans its sample"
	config := sdk.ClientConfig()
	config.Cmd = exec.CommandContext(ctx, binary)
	client := plugin.NewClient(config)
	defer client.Kill()
	link, err := sdk.Connect(client)
	if err != nil {
		return []Result{{first, err}}
	}
	folder, err := os.MkdirTemp("", "conformance")
	if err != nil {
		return []Result{{first, err}}
	}
	defer os.RemoveAll(folder)

	s := &subject{pack: packpb.NewRuntimeClient(link.Conn), folder: folder}
	results := []Result{s.check(ctx, first, func(s *subject, ctx context.Context) error { return s.prepare(ctx, sample) })}
	if results[0].Err != nil {
		return results
	}
	for _, c := range checks {
		results = append(results, s.check(ctx, c.name, c.run))
	}
	return results
}

// A subject is a running pack, with what it answered about its sample.
type subject struct {
	pack   packpb.RuntimeClient
	folder string

	declared *packpb.Declaration
	probe    *packpb.ProbeResponse
	probed   []byte
	plan     *packpb.PlanResponse
}

func (s *subject) check(ctx context.Context, name string, run func(*subject, context.Context) error) Result {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return Result{name, run(s, ctx)}
}

func (s *subject) prepare(ctx context.Context, sample Sample) (err error) {
	project := filepath.Join(s.folder, "-a project's $folder")
	s.declared = &packpb.Declaration{Project: project, Dir: project, Options: []byte(sample.Options), Start: "cold"}
	if sample.Program == "" {
		err = os.Mkdir(project, 0o700)
	} else {
		s.declared.Program = filepath.Join(project, filepath.Base(sample.Program))
		s.declared.Command = s.declared.Program
		err = os.CopyFS(project, os.DirFS(filepath.Dir(sample.Program)))
	}
	if err != nil {
		return err
	}
	if s.probe, err = s.pack.Probe(ctx, &packpb.ProbeRequest{Declaration: s.declared}); err != nil {
		return fmt.Errorf("ask for the probe: %w", err)
	}
	if s.probe.GetCommand() == "" {
		return errors.New("the probe names no command")
	}
	if s.probed, err = s.runProbe(ctx); err != nil {
		return err
	}
	s.plan, err = s.planFor(ctx, s.declared, s.probed)
	return err
}

func (s *subject) planFor(ctx context.Context, declared *packpb.Declaration, probed []byte) (*packpb.PlanResponse, error) {
	return s.pack.Plan(ctx, &packpb.PlanRequest{Declaration: declared, Probed: probed})
}
