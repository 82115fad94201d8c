package call

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/ael-lang/ael/core/call/parcel"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/scratch"
	"github.com/ael-lang/ael/schemas/run"
)

// Receive is [Engine.Run] on a worker, for a request that has a [run.Delegation].
func (e *Engine) Receive(ctx context.Context, c *project.Call, request *run.Request, live run.Live) *run.Envelope {
	delegation := request.Delegation
	if live.Approve = nil; delegation.Approved {
		live.Approve = func(context.Context, string) bool { return true }
	}
	a := e.newAttempt(c, request, live)
	narrowed := *c
	var err error
	if narrowed.Permissions, err = a.narrow(delegation.Permissions); err != nil {
		return a.refuse(ctx, err)
	}
	travels := len(delegation.Reads)+len(delegation.Writes) > 0
	if !travels && a.isWhole(narrowed.Permissions) {
		return e.Run(ctx, c, request, live)
	}
	// The boxes that are kept for the call have its whole grants, so this run gets its own.
	once := NewEngine(e.project)
	once.planner = e.planner
	defer once.Close()
	if narrowed.Start == "warm" {
		narrowed.Start = "cold"
	}
	if !travels {
		return once.Run(ctx, &narrowed, request, live)
	}

	folder, remove, err := scratch.Make(os.TempDir())
	if err != nil {
		return a.refuse(ctx, err)
	}
	defer remove()
	if narrowed.Paths, err = a.layInputs(folder); err != nil {
		return a.refuse(ctx, err)
	}
	envelope := once.Run(ctx, &narrowed, request, live)
	if envelope.Outcome == run.OK {
		if envelope.Files, err = a.gatherOutputs(ctx, narrowed.Paths); err != nil {
			envelope.Fail(run.AsProblem(err, run.BadOutput))
		}
	}
	return envelope
}

func (a *attempt) refuse(ctx context.Context, err error) *run.Envelope {
	a.envelope.Fail(a.problem(ctx, err))
	return &a.envelope
}

// layInputs gives each field whose files travel a folder of its own, in place of the declared one.
func (a *attempt) layInputs(folder string) (map[string]project.Path, error) {
	delegation, paths := a.request.Delegation, maps.Clone(a.call.Paths)
	travelling := slices.Concat(delegation.Reads, delegation.Writes)
	for i, field := range travelling {
		rule, declared := paths[field]
		if !declared || rule.Write != (i >= len(delegation.Reads)) {
			return nil, run.Problemf(run.Unavailable, "the caller and the worker declare paths.%s differently", field).
				At(a.call.At("paths")).Hintf("give it the same access on both sides")
		}
		// The caller has judged whether something may be replaced.
		paths[field] = project.Path{Under: filepath.Join(folder, strconv.Itoa(i)), Write: rule.Write, Overwrite: true}
		if err := os.Mkdir(paths[field].Under, 0o700); err != nil {
			return nil, err
		}
	}
	if parcel.Size(delegation.Files)+run.Size(len(a.request.Input)) > a.limits.Input {
		return nil, a.cannotTravel("", parcel.ErrFull)
	}
	for _, file := range delegation.Files {
		if !slices.Contains(travelling, file.Field) {
			return nil, run.Problemf(run.BadInput, "%q came for the field %q, which names no files", file.Name, file.Field)
		}
		if err := parcel.Lay(paths[file.Field].Under, file.Name, file); err != nil {
			return nil, inField(file.Field, err)
		}
	}
	return paths, nil
}

func (a *attempt) gatherOutputs(ctx context.Context, paths map[string]project.Path) ([]run.File, error) {
	if len(a.request.Delegation.Writes) == 0 {
		return nil, nil
	}
	input, err := a.checkInput(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	files := parcel.Parcel{Room: a.limits.Output}
	for _, field := range a.request.Delegation.Writes {
		for _, name := range namesIn(input.get(field)) {
			switch err := files.Add(field, name, filepath.Join(paths[field].Under, name)); {
			case errors.Is(err, parcel.ErrFull):
				return nil, a.limitReached("output").Hintf("files that come back from a worker count as output: raise limits.output on both sides")
			case err != nil:
				return nil, run.Problemf(run.BadOutput, "%q cannot be sent back: %v", name, err)
			}
		}
	}
	return files.Files, a.keepSecretsHere(files.Files)
}

// keepSecretsHere holds a file that leaves the worker to the rule for a result.
func (a *attempt) keepSecretsHere(files []run.File) error {
	for _, name := range secretsOf(a.call) {
		if value, err := a.project.ReadSecret(name); err == nil && !a.project.Secrets[name].Unmasked {
			a.secrets.Add(name, value)
		}
	}
	for _, file := range files {
		if name := a.secrets.In(file.Data); name != "" {
			return a.leaked(name)
		}
	}
	return nil
}
