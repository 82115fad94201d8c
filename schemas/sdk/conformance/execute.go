package conformance

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/ael-lang/ael/schemas/packpb"
	"github.com/ael-lang/ael/schemas/sdk"
)

func (s *subject) runProbe(ctx context.Context) ([]byte, error) {
	if !s.probe.Runs() {
		return nil, nil
	}
	command := exec.CommandContext(ctx, s.probe.GetCommand(), s.probe.GetArgs()...)
	command.Env, command.Stdin = os.Environ(), strings.NewReader(s.probe.GetStdin())
	for name, value := range s.probe.GetEnv() {
		command.Env = append(command.Env, name+"="+value)
	}
	stdout, stderr, err := s.execute(command)
	if s.probe.GetStderr() {
		stdout += stderr
	}
	return []byte(stdout), err
}

// runPlan starts the sample with the environment that ael gives a program.
func (s *subject) runPlan(ctx context.Context, plan *packpb.PlanResponse, args []string) (string, error) {
	folders := strings.NewReplacer(sdk.TempFolder, s.folder, sdk.HomeFolder, s.folder)
	command := exec.CommandContext(ctx, cmp.Or(plan.GetCommand(), s.probe.GetCommand()))
	for _, arg := range plan.GetArgs() {
		command.Args = append(command.Args, folders.Replace(arg))
	}
	command.Args = append(command.Args, args...)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "HOME=" + s.folder, "TMPDIR=" + s.folder}
	for name, value := range plan.GetEnv() {
		command.Env = append(command.Env, name+"="+folders.Replace(value))
	}
	stdout, _, err := s.execute(command)
	return stdout, err
}

func (s *subject) execute(command *exec.Cmd) (string, string, error) {
	var stdout, stderr bytes.Buffer
	command.Dir, command.Stdout, command.Stderr = s.declared.GetDir(), &stdout, &stderr
	if err := command.Run(); err != nil {
		return "", "", fmt.Errorf("run %s: %w: %.1000s", command.Args[0], err, stderr.Bytes())
	}
	return stdout.String(), stderr.String(), nil
}
