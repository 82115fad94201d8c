// Package judge makes the whole check of an input or a result: the type tree
// first, and then CUE for what the tree cannot say.
//
// It does not link CUE. That runs in an ael-cue process, because evaluation
// cannot be interrupted and never gives its memory back.
package judge

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// A Request is what "ael-cue judge" reads. The helper exits when its standard
// input closes, so it does not outlive the process that asked.
type Request struct {
	Sources []project.Source `json:"sources"`
	// Path leads to the type.
	Path  string         `json:"path"`
	Input bool           `json:"input"`
	Value jsontext.Value `json:"value"`
}

// A Verdict is what "ael-cue judge" prints. One field is set.
type Verdict struct {
	Value    jsontext.Value  `json:"value,omitzero"`
	Mismatch *shape.Mismatch `json:"mismatch,omitzero"`
}

// Check is [shape.Shape.CheckInput] or [shape.Shape.CheckResult] with nothing
// left out. s is a whole type, compiled from sources.
//
// The error is a *[shape.Mismatch] if the value is refused, ctx's error if
// that ended first, and otherwise a *[run.Problem].
func Check(ctx context.Context, sources []project.Source, s *shape.Shape, data []byte, input bool) ([]byte, error) {
	check := s.CheckResult
	if input {
		check = s.CheckInput
	}
	value, err := check(data)
	switch {
	case err != nil || !s.NeedsCUE():
		return value, err
	case s.Source == "":
		return nil, run.Problemf("", "the type %s needs CUE, which judges only a whole declared type", s)
	}
	return ask(ctx, Request{Sources: sources, Path: s.Source, Input: input, Value: value})
}

func ask(ctx context.Context, request Request) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	helper := exec.CommandContext(ctx, home.Helper("ael-cue"), "judge")
	helper.Stdout, helper.Stderr = &stdout, &stderr
	stdin, err := helper.StdinPipe()
	if err == nil {
		err = helper.Start()
	}
	if err == nil {
		sent := json.MarshalWrite(stdin, request, jsontext.PreserveRawStrings(true))
		if sent != nil {
			_ = stdin.Close() // Ends the helper, if it still waits.
		}
		err = errors.Join(helper.Wait(), sent)
	}
	var verdict Verdict
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case helper.Process == nil:
		return nil, run.Problemf("", "cannot start %s: %v", helper.Path, err).Hintf("install ael again with make install")
	case err != nil || json.Unmarshal(stdout.Bytes(), &verdict) != nil || verdict.Value == nil && verdict.Mismatch == nil:
		cause, _, _ := strings.Cut(stderr.String()+helper.ProcessState.String(), "\n")
		return nil, run.Problemf("", "CUE could not finish the checks of %s: %s", request.Path, cause).
			Hintf("look for a comprehension or a chain of disjunctions that multiplies")
	case verdict.Mismatch != nil:
		return nil, verdict.Mismatch
	}
	return verdict.Value, nil
}
