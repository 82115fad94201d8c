package author

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/sdk/conformance"
)

// A Test checks the pack in a folder.
type Test struct {
	Dir string
	// Unconfined lets the example's calls run on a host that cannot confine.
	Unconfined bool
	// Report is told of each check. The error is nil if it passed.
	Report func(check string, err error)
}

// Run builds the pack and puts it through the conformance suite. If it passes,
// and there is a project in example/, each of that project's calls is made.
func (t Test) Run(ctx context.Context) error {
	manifest, err := readSource(ctx, t.Dir)
	if err != nil {
		return err
	}
	if manifest.Kind != "runtime" {
		return run.Problemf("", "the conformance suite is for packs of the kind runtime, and this one is of the kind %s", manifest.Kind).
			At(t.Dir).Hintf("test it with go test")
	}
	sample, err := conformance.FindSample(t.Dir)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "ael-test-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	program, err := build(ctx, t.Dir, pack.ThisPlatform, scratch)
	if err != nil {
		return err
	}
	failed := 0
	report := func(check string, err error) {
		if t.Report(check, err); err != nil {
			failed++
		}
	}
	for _, result := range conformance.Run(ctx, program, sample) {
		report(result.Name, result.Err)
	}
	if _, err := os.Stat(filepath.Join(t.example(), project.FileName)); err == nil && failed == 0 {
		t.tryExample(ctx, trial{scratch}, manifest, program, report)
	}
	if failed > 0 {
		return run.Problemf(run.Failed, "%s failed %d of its checks", manifest.Name, failed)
	}
	return nil
}

func (t Test) example() string { return filepath.Join(t.Dir, "example") }

func (t Test) tryExample(ctx context.Context, trial trial, manifest pack.Manifest, program string, report func(string, error)) {
	err := trial.prepare(ctx, t.example(), manifest, program)
	if err == nil && t.Unconfined {
		_, err = trial.ael(ctx, "trust", "--unconfined")
	}
	var calls []string
	if err == nil {
		calls, err = trial.calls(ctx)
	}
	if err == nil && len(calls) == 0 {
		err = errors.New("the example has no calls")
	}
	report("is signed and added to the example project", err)
	for _, name := range calls {
		report("runs the example's call "+name, trial.call(ctx, name))
	}
}
