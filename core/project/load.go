package project

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/schemas/run"
)

// A Compiled is what ael-cue prints: a project, or every fault found in it.
type Compiled struct {
	Project  *Project       `json:"project,omitzero"`
	Problems []*run.Problem `json:"problems,omitempty"`
	// Registries is not nil if the problems leave that section usable.
	Registries map[string]Registry `json:"registries,omitzero"`
}

// Load returns the project that [Find] finds. If it has faults, the error
// joins them all, each a [*run.Problem].
func Load(ctx context.Context, dirFlag string) (*Project, error) {
	compiled, err := installed().load(ctx, dirFlag)
	if err != nil {
		return nil, err
	}
	return compiled.Project, Join(compiled.Problems)
}

// Registries returns a project's registries even while its calls have faults,
// which adding or updating a pack may be the way to mend.
func Registries(ctx context.Context, dirFlag string) (map[string]Registry, error) {
	compiled, err := installed().load(ctx, dirFlag)
	switch {
	case err != nil:
		return nil, err
	case compiled.Project != nil:
		return compiled.Project.Registries, nil
	case compiled.Registries != nil:
		return compiled.Registries, nil
	}
	return nil, Join(compiled.Problems)
}

// CheckOptions says why projects could not be checked against a pack's options.cue, if that is so.
func CheckOptions(ctx context.Context, path string) error {
	runaway := func(cause string) *run.Problem {
		return run.Problemf("", "CUE could not evaluate it: %s", cause).At(path).Hintf(whatMultiplies)
	}
	output, err := installed().runHelper(ctx, runaway, "options", path)
	if err != nil {
		return err
	}
	var fault *run.Problem
	if err := json.Unmarshal(output, &fault); err != nil || fault == nil {
		return err
	}
	return fault
}

type loader struct {
	helper   string
	patience time.Duration
}

func installed() loader { return loader{helper: home.Helper("ael-cue"), patience: 30 * time.Second} }

func (l loader) load(ctx context.Context, dirFlag string) (Compiled, error) {
	dir, err := Find(dirFlag)
	if err != nil {
		return Compiled{}, err
	}
	// Taken before compiling, so that a change meanwhile shows as a change.
	setting := l.setting()
	entry := l.entry(dir, setting)
	p := entry.read()
	if p == nil || !p.unchanged() || len(p.LiveFaults()) > 0 {
		compiled, err := l.compile(ctx, dir)
		if p = compiled.Project; p == nil {
			return compiled, err
		}
		entry.write(p)
	}
	p.loader, p.setting = l, setting
	return Compiled{Project: p}, nil
}

// Fresh reports whether loading the project again would give the same one.
func (p *Project) Fresh() bool {
	return p.setting == p.loader.setting() && p.unchanged() && len(p.LiveFaults()) == 0
}

func (l loader) compile(ctx context.Context, dir string) (compiled Compiled, err error) {
	output, err := l.runHelper(ctx, Runaway, "compile", dir)
	if err != nil {
		return Compiled{}, err
	}
	if err := json.Unmarshal(output, &compiled); err != nil || compiled.Project == nil && len(compiled.Problems) == 0 {
		return Compiled{}, run.Problemf("", "%s did not print a project", l.helper).Hintf(reinstall)
	}
	return compiled, nil
}

const reinstall = "install ael again with make install"

func (l loader) runHelper(ctx context.Context, runaway func(cause string) *run.Problem, args ...string) ([]byte, error) {
	bounded, cancel := context.WithTimeout(ctx, l.patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	helper := exec.CommandContext(bounded, l.helper, args...)
	helper.Stdout, helper.Stderr = &stdout, &stderr
	// The helper ends when this pipe closes, as it does however this process dies.
	_, err := helper.StdinPipe()
	if err == nil {
		err = helper.Start()
	}
	if err != nil && bounded.Err() == nil {
		return nil, run.Problemf("", "cannot start %s: %v", l.helper, err).Hintf(reinstall)
	}
	if err == nil {
		err = helper.Wait()
	}
	switch {
	case err == nil:
		return stdout.Bytes(), nil
	case ctx.Err() != nil:
		return nil, run.Problemf(run.Cancelled, "stopped while reading %s", FileName)
	case bounded.Err() != nil:
		return nil, runaway("it took more than " + l.patience.String())
	}
	if firstLine, _, _ := strings.Cut(stderr.String(), "\n"); firstLine != "" {
		return nil, runaway(firstLine)
	}
	return nil, runaway(err.Error())
}

// Runaway is the fault of a project whose evaluation had to be given up.
func Runaway(cause string) *run.Problem {
	return run.Problemf("", "CUE could not evaluate the project: %s", cause).At(FileName).Hintf(whatMultiplies)
}

const whatMultiplies = "look for a comprehension, recursion or chain of disjunctions that multiplies"

// Join makes one error of several problems. It is nil if there are none.
func Join(problems []*run.Problem) error {
	faults := make([]error, len(problems))
	for i, problem := range problems {
		faults[i] = problem
	}
	return errors.Join(faults...)
}
