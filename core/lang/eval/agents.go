package eval

import (
	"context"
	"slices"

	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/core/lang/value"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// An AgentHost is a [Host] for programs that have edges or subagents.
type AgentHost interface {
	Caller() run.Identity
	// Send gives a value to a connection. For an event or a callback, the result is whether
	// it was accepted. A stream's items go to item, which holds the writer back while it blocks.
	Send(ctx context.Context, connection string, value []byte, item func([]byte)) *run.Envelope
	// Memory is what the component that runs in ctx shares with its parent and its subagents.
	Memory(ctx context.Context) value.Pool
	// Spawn starts a subagent on a list of its arguments, and ends it when ctx ends.
	// Await gives its outcome, and its place to another.
	Spawn(ctx context.Context, subagent string, args [][]byte, left project.GrantLimits) (await func() *run.Envelope, refused *run.Problem)
}

type task struct {
	name  string
	await func() *run.Envelope
}

func agentPerformer(name string) performer {
	switch name {
	case "edge.send", "edge.request", "edge.stream":
		return (*thread).exchange
	case "caller":
		return (*thread).caller
	case "spawn":
		return (*thread).spawn
	case "await":
		return (*thread).await
	}
	return nil
}

func (t *thread) caller(x *check.Operation, _ []value.Value) value.Value {
	who := t.host.(AgentHost).Caller()
	if x.Target == "tenant" {
		return t.Text(who.Tenant)
	}
	return t.Text(who.Name)
}

func (t *thread) exchange(x *check.Operation, args []value.Value) value.Value {
	return t.reply(x.Target, t.host.(AgentHost).Send(t.ctx, x.Target, t.input(x, args), nil), x.Type)
}

// reply checks what has come from another component, wherever that ran.
func (t *thread) reply(subject string, envelope *run.Envelope, want *types.Type) value.Value {
	result := t.succeeded(subject, envelope)
	if want.Kind == types.Void {
		return value.Value{}
	}
	return t.receive(result, want, run.BadOutput)
}

func (t *thread) spawn(x *check.Operation, args []value.Value) value.Value {
	encoded := make([][]byte, len(args))
	for i, arg := range args {
		encoded[i] = t.AppendJSON(nil, arg, x.Args[i].Info().Type)
	}
	left := t.limits
	left.Depth = max(1, t.depthLeft)
	t.shareMemory()
	await, refused := t.host.(AgentHost).Spawn(t.ctx, x.Target, encoded, left)
	if refused != nil {
		panic(refused)
	}
	if t.spawned++; t.tasks == nil {
		t.tasks = map[int64]task{}
	}
	t.tasks[t.spawned] = task{x.Target, await}
	return value.Int(t.spawned)
}

func (t *thread) shareMemory() { t.Share(t.host.(AgentHost).Memory(t.ctx)) }

func (t *thread) await(x *check.Operation, args []value.Value) value.Value {
	awaited, pending := t.tasks[args[0].Int()]
	if !pending {
		value.Fail("this task has been awaited already")
	}
	delete(t.tasks, args[0].Int())
	t.shareMemory() // What it has dropped since must not count against its subagents while it waits.
	return t.reply(awaited.name, awaited.await(), x.Type)
}

// follow walks a stream as it comes. Leaving the loop cancels its writer.
func (c *compiler) follow(s *check.For, x *check.Operation) stmt {
	sent := c.expr(x.Args[0])
	key, item := c.reserve(1), c.declare(s.Value)
	if s.Key != nil {
		key = c.declare(s.Key)
	}
	body, at := c.block(s.Body), c.site(x.Pos)
	return func(t *thread) (value.Value, flow) {
		input := t.input(x, []value.Value{sent(t)})
		items, end := t.openStream(x.Target, input)
		defer end()
		count := int64(0)
		for data := range items {
			t.site = at
			t.poll()
			t.store(key, value.Int(count))
			t.store(item, t.receive(data, x.Type.Elem, run.BadOutput))
			count++
			v, how := body(t)
			if how, done := leaves(how); done {
				return v, how
			}
		}
		t.site = at
		t.succeeded(x.Target, end())
		return value.Value{}, next
	}
}

// openStream gives the items, and how to stop them and get the outcome.
func (t *thread) openStream(connection string, input []byte) (<-chan []byte, func() *run.Envelope) {
	ctx, cancel := context.WithCancel(t.ctx)
	items := make(chan []byte)
	var envelope *run.Envelope
	go func() {
		defer close(items)
		envelope = t.host.(AgentHost).Send(ctx, connection, input, func(item []byte) { items <- slices.Clone(item) })
	}()
	return items, func() *run.Envelope {
		cancel()
		for range items {
			continue
		}
		return envelope
	}
}
