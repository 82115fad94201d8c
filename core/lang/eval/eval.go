// Package eval runs a checked program.
//
// [Compile] turns each function into a tree of closures over numbered slots, so
// a run looks up no name and allocates for no number. All that lies outside the
// program is reached through a [Host]. An error travels as a panic, to the
// nearest "match try" or to [Program.Run].
package eval

import (
	"context"
	"errors"
	"sync"

	"github.com/ael-lang/ael/core/chat"
	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/folder"
	"github.com/ael-lang/ael/core/lang/syntax"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/core/lang/value"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// A Host performs the effects of one run, and holds it to its grants.
type Host interface {
	// Check judges JSON as an input or a result, CUE's checks included.
	Check(ctx context.Context, s *shape.Shape, data []byte, input bool) ([]byte, error)
	// Call runs a declared call, and Foreign a function in another language on a record of its arguments.
	Call(ctx context.Context, name string, input []byte) *run.Envelope
	Foreign(ctx context.Context, f *check.Function, args []byte) *run.Envelope
	// Open starts a terminal call. It gives the envelope in place of a session that did not come up.
	Open(ctx context.Context, name string, input []byte) (Session, *run.Envelope)
	// Ask gives a model's answer, which is not checked yet.
	Ask(ctx context.Context, question *chat.Question) *run.Envelope
	// Folder opens a granted folder, and closes it when the run ends.
	Folder(name string) (*folder.Folder, error)
	// Changed is told that a file has been changed.
	Changed()
	Emit(run.Event)
}

// A Session is a terminal call that is under way.
type Session interface {
	// Send gives the answer to a line, or else the envelope of a program that has ended.
	Send(line string) (string, *run.Envelope)
	// Close ends the input, and waits for the outcome.
	Close() *run.Envelope
}

// A Program may be run any number of times at once.
type Program struct {
	functions map[*check.Function]*function
	// sites are the places that an error can be reported at.
	sites []site
}

type site struct {
	source *syntax.Source
	pos    syntax.Pos
}

// Compile prepares a program that has no faults.
func Compile(checked *check.Program) *Program {
	p := &Program{functions: map[*check.Function]*function{}, sites: []site{{}}}
	for _, f := range checked.Functions {
		p.functions[f] = &function{}
	}
	for _, f := range checked.Functions {
		compileFunction(p, f)
	}
	return p
}

type thread struct {
	value.Meter
	// stack has the slots of each call under way. The newest has those from base up to top.
	stack     []value.Value
	base, top int
	// depthLeft and stackLeft are the calls, and the bytes of Go's stack, that may still be taken.
	depthLeft, stackLeft int
	// site is where the run last did something that can throw.
	site int
	// ticks are counted until the context is watched. Then unwatch ends that.
	ticks   int
	unwatch func() bool

	ctx      context.Context
	host     Host
	limits   project.GrantLimits
	sessions []session
	// tasks are those of the spawned that have not been awaited.
	tasks   map[int64]task
	spawned int64
	// yielded is a stream's items so far, each after a comma.
	yielded []byte
}

// A spareThread is used again, since making one is a large part of a short run.
type spareThread struct {
	thread     thread
	firstStack [16]value.Value
	roots      func() []value.Value
	watch      func() bool
}

var spareThreads = sync.Pool{New: func() any {
	spare := new(spareThread)
	t := &spare.thread
	spare.roots, spare.watch = func() []value.Value { return t.stack[:t.top] }, t.watch
	return spare
}}

// InputType is what a node takes: its one record, or else a record of its parameters.
func InputType(node *check.Function) (input *types.Type, direct bool) {
	if len(node.Params) == 1 {
		if t := node.Params[0].Type; t.Present().Kind == types.Record || t.Kind == types.Map || t.Kind == types.JSON {
			return t, true
		}
	}
	return check.RecordOf(node.Params), false
}

// Run runs a node on JSON of its [InputType], and gives the result as JSON.
// Once ctx ends, the run ends in the problem that is its cause, or else in cancelled.
func (p *Program) Run(ctx context.Context, node *check.Function, input []byte, host Host, limits project.GrantLimits) ([]byte, *run.Problem) {
	return p.run(ctx, node, input, false, host, limits)
}

// RunChecked is [Program.Run] for what [shape.Shape.CheckInput] has returned.
func (p *Program) RunChecked(ctx context.Context, node *check.Function, input []byte, host Host, limits project.GrantLimits) ([]byte, *run.Problem) {
	return p.run(ctx, node, input, true, host, limits)
}

func (p *Program) run(ctx context.Context, node *check.Function, input []byte, checked bool, host Host, limits project.GrantLimits) (result []byte, problem *run.Problem) {
	// Go ends the whole process when a stack passes 1 GB.
	const mostStack = 256 << 20
	spare := spareThreads.Get().(*spareThread)
	t := &spare.thread
	t.ctx, t.host, t.limits, t.depthLeft, t.stackLeft, t.stack = ctx, host, limits, limits.Depth, mostStack, spare.firstStack[:]
	t.Start(int(limits.Run.Memory), spare.roots)
	if node.IsSubagent() {
		t.shareMemory()
		defer t.Leave()
	}
	t.Poll(spare.watch)
	defer func() {
		if t.unwatch != nil {
			t.unwatch()
		}
		if thrown := recover(); thrown != nil {
			failed := asFailure(thrown)
			if why := t.Stopped(); why != nil { // That may be why no match took it.
				failed = &failure{Problem: why}
			}
			problem = failed.passedUp()
			if at := p.sites[t.site]; at.source != nil {
				problem = at.source.Place(at.pos, problem)
			}
		} else if t.unwatch == nil && t.spawned == 0 && !node.IsSubagent() { // No other goroutine knows the thread.
			spare.thread, spare.firstStack = thread{}, [len(spare.firstStack)]value.Value{}
			spareThreads.Put(spare)
		}
	}()
	t.poll()
	f := p.functions[node]
	inputType, direct := InputType(node)
	described := inputType.Describe()
	if !checked || described.Source != "" {
		input = t.check(input, described, run.BadInput)
	}
	args := []value.Value{t.decode(input, inputType, described, run.BadInput)}
	if !direct {
		args = args[0].Fields()
	}
	base := t.push(f)
	copy(t.stack[base:], args)
	return t.result(node, t.enter(f, base)), nil
}

// smallJSON spares a value the first few doublings of its text.
const smallJSON = 64

func (t *thread) result(node *check.Function, v value.Value) []byte {
	switch {
	case node.Stream:
		return append(append([]byte{'['}, t.yielded[min(1, len(t.yielded)):]...), ']')
	case node.Result.Kind == types.Void:
		return []byte("null")
	}
	result := t.AppendJSON(make([]byte, 0, smallJSON), v, node.Result)
	t.limitOutput(len(result))
	return result
}

func (t *thread) limitOutput(size int) {
	if limit := t.limits.Run.Output; run.Size(size) > limit {
		t.Exceed("output", run.Problemf("", "the result is larger than its limit of %s", limit).Hintf("return less, or raise limits.output in its grants"))
	}
}

func (t *thread) interrupt() {
	why, ok := errors.AsType[*run.Problem](context.Cause(t.ctx))
	if !ok {
		why = run.Problemf(run.Cancelled, "it was cancelled")
	}
	t.Stop(why)
}

// watch asks the context at each of a run's first ticks. Only a run that gets
// further pays for being told of its end, which costs as much as all of those.
func (t *thread) watch() (again bool) {
	const firstTicks = 16
	if t.ctx.Err() != nil {
		t.interrupt()
	}
	if t.ticks++; t.ticks == firstTicks {
		t.unwatch = context.AfterFunc(t.ctx, t.interrupt)
	}
	return t.unwatch == nil
}

// poll is a Tick that does not wait for the goroutine that watches the context.
// So a call that ended because the run did is never taken for the call's own outcome.
func (t *thread) poll() {
	if !t.Flagged() && t.ctx.Err() != nil { // Else the tick asks.
		t.interrupt()
	}
	t.Tick()
}

// tick is the check in each loop and call.
func (t *thread) tick(site int) {
	if t.Flagged() {
		t.throwIfStopped(site)
	}
}

// throwIfStopped stays a call, so that a tick is small enough to be inlined.
//
//go:noinline
func (t *thread) throwIfStopped(site int) {
	if why := t.Look(); why != nil {
		t.site = site
		panic(why)
	}
}

func (t *thread) fail(site int, format string, args ...any) {
	t.site = site
	value.Fail(format, args...)
}
