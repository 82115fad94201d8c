package rpc

import (
	"context"

	"github.com/ael-lang/ael/schemas/run"
)

// Through is a Runner that is found afresh for each use. It is given the id
// of the run in question, if there is one, and returns what to call after the use.
type Through func(ctx context.Context, id string) (runner run.Runner, done func(), err error)

func use[T any](ctx context.Context, find Through, id string, act func(run.Runner) (T, error)) (T, error) {
	runner, done, err := find(ctx, id)
	if err != nil {
		return *new(T), err
	}
	defer done()
	return act(runner)
}

// Identify implements [run.Runner].
func (t Through) Identify(ctx context.Context, caller run.Credential) (*run.Identity, error) {
	return use(ctx, t, "", func(r run.Runner) (*run.Identity, error) { return r.Identify(ctx, caller) })
}

// List implements [run.Runner].
func (t Through) List(ctx context.Context, caller run.Credential) ([]run.Callable, error) {
	return use(ctx, t, "", func(r run.Runner) ([]run.Callable, error) { return r.List(ctx, caller) })
}

// Watch implements [run.Runner].
func (t Through) Watch(ctx context.Context, caller run.Credential, changed func()) error {
	_, err := use(ctx, t, "", func(r run.Runner) (any, error) { return nil, r.Watch(ctx, caller, changed) })
	return err
}

// Run implements [run.Runner].
func (t Through) Run(ctx context.Context, request *run.Request, live run.Live) (*run.Envelope, error) {
	return use(ctx, t, "", func(r run.Runner) (*run.Envelope, error) { return r.Run(ctx, request, live) })
}

// Attach implements [run.Runner].
func (t Through) Attach(ctx context.Context, caller run.Credential, id string, live run.Live) (*run.Envelope, error) {
	return use(ctx, t, id, func(r run.Runner) (*run.Envelope, error) { return r.Attach(ctx, caller, id, live) })
}

// Cancel implements [run.Runner].
func (t Through) Cancel(ctx context.Context, caller run.Credential, id string) error {
	_, err := use(ctx, t, id, func(r run.Runner) (any, error) { return nil, r.Cancel(ctx, caller, id) })
	return err
}

// Get implements [run.Runner].
func (t Through) Get(ctx context.Context, caller run.Credential, id string) (*run.Record, error) {
	return use(ctx, t, id, func(r run.Runner) (*run.Record, error) { return r.Get(ctx, caller, id) })
}

// Recent implements [run.Runner].
func (t Through) Recent(ctx context.Context, caller run.Credential, count int) ([]run.Record, error) {
	return use(ctx, t, "", func(r run.Runner) ([]run.Record, error) { return r.Recent(ctx, caller, count) })
}
