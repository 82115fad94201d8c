package foreign

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/packs/plans"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
	"github.com/ael-lang/ael/schemas/toolchain"
)

// Builds is the folder of builds in a project. They are not in ael's own
// cache, since no program may read that, and so that they travel with ael build.
const Builds = ".ael/functions"

const (
	wrapperFile   = "wrapper.json"
	buildFormat   = 1
	buildDeadline = 5 * time.Minute
)

// built is a unit's program for one runtime.
type built struct {
	toolchain.Wrapper
	dir  string
	plan *plans.Plan
	call *project.Call
}

// ready checks the toolchain each time, which is cheap while nothing has changed.
func (fs *Functions) ready(ctx context.Context, u *unit, perform Perform) (*built, error) {
	select {
	case u.turn <- struct{}{}:
		defer func() { <-u.turn }()
	case <-ctx.Done():
		return nil, run.Problemf(run.Cancelled, "it was cancelled while its functions were built")
	}
	options := plans.Options{Trusted: fs.trusted || u.toolchain.Permissions.Unconfined}
	plan, err := fs.planner.Plan(ctx, u.toolchain, options)
	if err != nil {
		return nil, aboutToolchain(u, err)
	}
	if u.built != nil && u.built.plan == plan {
		if _, err := os.Stat(u.built.dir); err == nil {
			return u.built, nil
		}
	}
	installed, err := packs.Find(ctx, fs.project, u.toolchain.Pack)
	if err != nil {
		return nil, err
	}
	madeFrom, _ := json.Marshal([]any{buildFormat, u.Unit, installed.Digest, plan.Runtime}) // Sources are valid text.
	b := &built{plan: plan, dir: filepath.Join(fs.project.Dir, Builds, u.prefix()+project.Fingerprint(madeFrom)[:24])}
	if b.load() != nil {
		wrapper, err := fs.planner.Wrap(ctx, u.toolchain, &u.Unit, options)
		if err != nil {
			return nil, aboutToolchain(u, err)
		}
		b.Wrapper = *wrapper
		if err := u.build(ctx, b, perform); err != nil {
			return nil, err
		}
		fs.dropOldBuilds(u, filepath.Dir(b.dir))
	}
	b.call, u.built = u.runCall(b), b
	return b, nil
}

// aboutToolchain words a problem of a call's runtime as one of a toolchain.
func aboutToolchain(u *unit, err error) *run.Problem {
	problem := run.AsProblem(err, run.Unavailable)
	problem.Message = "the functions in " + u.Path + ": " + problem.Message
	problem.Hint = strings.ReplaceAll(problem.Hint, "runtime.", "toolchains."+u.toolchain.Name+".")
	return problem
}

func (u *unit) prefix() string {
	key := u.Path
	if u.toolchain.Isolate { // A file's sandbox fns are built apart from its others.
		key = "sandbox " + key
	}
	return u.toolchain.Name + "-" + project.Fingerprint([]byte(key))[:8] + "-"
}

func (b *built) load() error {
	data, err := os.ReadFile(filepath.Join(b.dir, wrapperFile))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, &b.Wrapper)
}

func (u *unit) runCall(b *built) *project.Call {
	call, anything := *u.toolchain, &shape.Shape{Kind: shape.Any}
	call.Program, call.Entry, call.Function = filepath.Join(b.dir, b.Program), b.Entry, b.Function
	call.Input, call.Result, call.Stdin.JSON, call.Decode = anything, anything, true, "json"
	call.Permissions.Read = append(slices.Clone(call.Permissions.Read), b.dir)
	return &call
}

// build works in a folder of its own, which gets the build's name only when all went well.
func (u *unit) build(ctx context.Context, b *built, perform Perform) error {
	stage, err := u.stage(b)
	defer os.RemoveAll(stage)
	if err != nil {
		return run.Problemf(run.Unavailable, "cannot build the functions in %s: %v", u.Path, err).
			Hintf("let ael write to the project's folder, or build it elsewhere with ael build")
	}
	call, err := u.buildCall(b, stage)
	if err != nil {
		return aboutToolchain(u, err).At(u.toolchain.At(""))
	}
	if envelope := perform(ctx, call, nil); envelope.Outcome != run.OK {
		return u.buildProblem(envelope, b.Source)
	}
	if b.load() != nil { // Another process may have built it meanwhile.
		_ = os.RemoveAll(b.dir)
		if err := os.Rename(stage, b.dir); err != nil && b.load() != nil {
			return err
		}
	}
	return nil
}

func (u *unit) stage(b *built) (string, error) {
	all := filepath.Dir(b.dir)
	if err := os.MkdirAll(all, 0o777); err != nil {
		return "", err
	}
	stage, err := os.MkdirTemp(all, u.prefix())
	if err != nil {
		return "", err
	}
	files := b.Files
	b.Files = nil
	described, err := json.Marshal(b.Wrapper)
	err = errors.Join(err, os.Chmod(stage, 0o755),
		os.WriteFile(filepath.Join(stage, wrapperFile), described, 0o666), os.WriteFile(filepath.Join(all, ".gitignore"), []byte("*\n"), 0o666))
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(stage, name), []byte(text), 0o666))
	}
	return stage, err
}

// buildCall has none of the toolchain's permissions and limits, which are for running.
func (u *unit) buildCall(b *built, stage string) (*project.Call, error) {
	step, call := b.Build, *u.toolchain
	call.Program, call.Dir, call.Decode, call.Runtime.Flags = filepath.Join(stage, step.Program), stage, "none", step.Flags
	call.Permissions = run.Permissions{Unconfined: call.Permissions.Unconfined, Write: []string{stage}}
	call.Limits = project.DefaultLimits()
	call.Limits.Deadline = run.Duration(buildDeadline)
	args := slices.Clone(step.Args)
	for _, pattern := range []string{step.Tool, step.Each} {
		if pattern == "" {
			continue
		}
		found, err := inRuntime(b.plan, pattern)
		if err != nil {
			return nil, err
		}
		call.Permissions.Read = append(call.Permissions.Read, filepath.Dir(found[0]))
		if pattern == step.Tool {
			call.Program = found[0]
			continue
		}
		for _, path := range found {
			args = append(args, step.EachPrefix+path)
		}
	}
	for _, arg := range args {
		call.Args = append(call.Args, project.Arg{Parts: []project.Value{{Text: arg}}})
	}
	return &call, nil
}

// inRuntime gives what a pattern matches in the last folder where it matches anything.
func inRuntime(plan *plans.Plan, pattern string) (found []string, err error) {
	root := filepath.Dir(fspath.Resolve(plan.Path))
	matches, _ := fs.Glob(os.DirFS(root), pattern) // A malformed one matches nothing.
	if len(matches) == 0 {
		return nil, run.Problemf(run.Unavailable, "%s can run programs but not build them: it has no %s", plan.Runtime, filepath.Join(root, pattern)).
			Hintf("install its development kit, or set runtime.path to one")
	}
	for _, match := range matches {
		if filepath.Dir(match) == filepath.Dir(matches[len(matches)-1]) {
			found = append(found, filepath.Join(root, match))
		}
	}
	return found, nil
}

func (u *unit) buildProblem(envelope *run.Envelope, generated string) *run.Problem {
	if envelope.Outcome != run.Failed {
		problem := aboutToolchain(u, envelope.Error)
		problem.Outcome = envelope.Outcome
		return problem
	}
	var printed string
	for _, stream := range []*run.Stream{envelope.Stdout, envelope.Stderr} {
		if stream != nil && stream.Text != nil {
			printed += *stream.Text
		}
	}
	problem := run.Problemf(run.NotStarted, "the %s functions of this file do not build", u.toolchain.Name).Hintf("correct what the toolchain reports above")
	problem.Trace = fmt.Sprintf("%.8000s", strings.TrimSpace(printed))
	return u.locate(problem, generated, u.first)
}

// dropOldBuilds removes those of a unit that was just built, and of units that are gone.
// It leaves recent ones, which a server that has not reloaded yet may be running.
func (fs *Functions) dropOldBuilds(rebuilt *unit, all string) {
	entries, _ := os.ReadDir(all)
	units := slices.Collect(maps.Values(fs.units))
	for _, entry := range entries {
		wanted := slices.ContainsFunc(units, func(u *unit) bool { return u != rebuilt && strings.HasPrefix(entry.Name(), u.prefix()) })
		if info, err := entry.Info(); err == nil && entry.IsDir() && !wanted && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(filepath.Join(all, entry.Name())) // It is only a cache.
		}
	}
}
