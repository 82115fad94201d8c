package eval

import (
	"strings"

	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/core/lang/value"
	"github.com/ael-lang/ael/schemas/run"
)

// A performer carries out an operation, whose arguments have been worked out.
type performer func(t *thread, x *check.Operation, args []value.Value) value.Value

func performerOf(name string) performer {
	switch name {
	case "call":
		return (*thread).call
	case "call.open":
		return (*thread).open
	case "session.send":
		return (*thread).send
	case "session.close":
		return (*thread).close
	case "folder":
		return func(_ *thread, x *check.Operation, _ []value.Value) value.Value { return value.Text(x.Target) }
	case "ask":
		return (*thread).ask
	case "yield":
		return (*thread).yield
	case "log":
		return (*thread).log
	case "to_json":
		// The checker has converted the argument to json, which is held as its text.
		return func(_ *thread, _ *check.Operation, args []value.Value) value.Value { return args[0] }
	case "from_json":
		return func(t *thread, x *check.Operation, args []value.Value) value.Value {
			return t.receive([]byte(args[0].Text()), x.Type, run.Failed)
		}
	}
	if perform := agentPerformer(name); perform != nil {
		return perform
	}
	if strings.HasPrefix(name, "folder.") {
		return (*thread).folderMethod
	}
	panic("eval: no code for the operation " + name)
}

func (c *compiler) operation(x *check.Operation) expr {
	perform, args, at := performerOf(x.Name), c.each(x.Args, c.held), c.site(x.Pos)
	return func(t *thread) value.Value {
		values := make([]value.Value, len(args))
		for i, arg := range args {
			values[i] = arg(t)
		}
		t.site = at
		t.poll()
		return perform(t, x, values)
	}
}

// input is the JSON of an operation's only argument, or nil if it has none.
func (t *thread) input(x *check.Operation, args []value.Value) []byte {
	if len(args) == 0 {
		return nil
	}
	return t.AppendJSON(make([]byte, 0, smallJSON), args[0], x.Args[0].Info().Type)
}

// succeeded throws any outcome but ok.
func (t *thread) succeeded(subject string, envelope *run.Envelope) []byte {
	t.poll()
	if envelope.Outcome == run.OK {
		return envelope.Result
	}
	problem := *envelope.Error
	problem.Outcome = envelope.Outcome
	panic(&failure{Problem: &problem, subject: subject, envelope: envelope})
}

func (t *thread) call(x *check.Operation, args []value.Value) value.Value {
	return t.FromJSON(t.succeeded(x.Target, t.host.Call(t.ctx, x.Target, t.input(x, args))), x.Type, run.BadOutput)
}

func (c *compiler) foreign(f *check.Function) stmt {
	params := check.RecordOf(f.Params)
	for i := range params.Fields {
		params.Fields[i].Omittable = false
	}
	return func(t *thread) (value.Value, flow) {
		t.poll()
		args, fields := t.Record(len(f.Params))
		copy(fields, t.stack[t.base:])
		result := t.succeeded(f.Name, t.host.Foreign(t.ctx, f, t.AppendJSON(nil, args, params)))
		if f.Result.Kind == types.Void {
			return value.Value{}, returned
		}
		return t.receive(result, f.Result, run.BadOutput), returned
	}
}

// A session's value is its index in the thread's.
type session struct {
	Session
	name string
}

func (t *thread) open(x *check.Operation, args []value.Value) value.Value {
	opened, envelope := t.host.Open(t.ctx, x.Target, t.input(x, args))
	if opened == nil {
		t.succeeded(x.Target, envelope)
		value.Fail("%s ended before its first prompt", x.Target)
	}
	t.sessions = append(t.sessions, session{opened, x.Target})
	return value.Int(int64(len(t.sessions) - 1))
}

func (t *thread) send(_ *check.Operation, args []value.Value) value.Value {
	s := t.sessions[args[0].Int()]
	answer, envelope := s.Send(args[1].Text())
	if envelope != nil {
		t.succeeded(s.name, envelope)
		value.Fail("the session with %s has ended", s.name)
	}
	return t.Text(strings.ToValidUTF8(answer, "\uFFFD"))
}

func (t *thread) close(_ *check.Operation, args []value.Value) value.Value {
	s := t.sessions[args[0].Int()]
	t.succeeded(s.name, s.Close())
	return value.Value{}
}

func (t *thread) yield(x *check.Operation, args []value.Value) value.Value {
	item := t.input(x, args)
	t.limitOutput(len(t.yielded) + len(item) + 2)
	t.yielded = append(append(t.yielded, ','), item...)
	t.host.Emit(run.Event{Kind: run.EventItem, Data: item})
	return value.Value{}
}

func (t *thread) log(_ *check.Operation, args []value.Value) value.Value {
	t.host.Emit(run.Event{Kind: run.EventStderr, Data: append([]byte(args[0].Text()), '\n')})
	return value.Value{}
}
