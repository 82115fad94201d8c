package eval

import (
	"cmp"
	"strings"

	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/core/lang/value"
	"github.com/ael-lang/ael/schemas/run"
)

// A failure is a thrown problem, with what a match can learn beyond it.
type failure struct {
	*run.Problem
	// name is the case to match, where that is not the outcome.
	name string
	// subject and envelope are set for the outcome of a call.
	subject  string
	envelope *run.Envelope
}

// asFailure throws again what is a fault of ael's own.
func asFailure(thrown any) *failure {
	switch thrown := thrown.(type) {
	case *failure:
		return thrown
	case *run.Problem:
		return &failure{Problem: thrown}
	}
	panic(thrown)
}

// passedUp is the problem of a run that no match took.
func (f *failure) passedUp() *run.Problem {
	problem := *f.Problem
	if f.subject != "" {
		problem.Message = f.subject + ": " + problem.Message
	}
	return &problem
}

// shorten bounds text that goes into an envelope's error.
func shorten(text string) string {
	const most = 64 << 10
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

// attempt gives the value of x or what it threw. It does not take the end of the run itself.
func (t *thread) attempt(x expr) (v value.Value, failed *failure) {
	base, top, depthLeft, stackLeft := t.base, t.top, t.depthLeft, t.stackLeft
	defer func() {
		if t.Stopped() != nil {
			return
		}
		if thrown := recover(); thrown != nil {
			failed = asFailure(thrown)
			clear(t.stack[top:t.top])
			t.base, t.top, t.depthLeft, t.stackLeft = base, top, depthLeft, stackLeft
		}
	}()
	return x(t), nil
}

type arm struct {
	// slot is -1 if nothing is bound.
	slot int
	body stmt
}

func (c *compiler) try(s *check.Try) stmt {
	subject, arms := c.expr(s.Subject), map[string]*arm{}
	for _, checked := range s.Arms {
		compiled := &arm{slot: -1}
		if checked.Bind != nil {
			compiled.slot = c.declare(checked.Bind)
		}
		compiled.body = c.block(checked.Body)
		for _, name := range checked.Cases {
			arms[name] = compiled
		}
	}
	ok := arms["ok"]
	return func(t *thread) (value.Value, flow) {
		taken := ok
		v, failed := t.attempt(subject)
		if failed != nil {
			// To the caller of a function, a file that was not found is also that function's failure.
			if taken = arms[failed.name]; taken == nil && (failed.name == "" || !s.OnFolder) {
				taken = arms[string(failed.Outcome)]
			}
			taken = cmp.Or(taken, arms["else"])
			if taken == nil { // An argument failed, in a way that a folder's method cannot.
				panic(failed)
			}
			v = t.describe(failed)
		}
		if taken.slot >= 0 {
			t.store(taken.slot, v)
		}
		return taken.body(t)
	}
}

// describe makes a value of [types.ProblemType].
func (t *thread) describe(f *failure) value.Value {
	stderr, exitCode := "", value.None()
	if e := f.envelope; e != nil && e.Stderr != nil && e.Stderr.Text != nil {
		stderr = *e.Stderr.Text
	}
	if e := f.envelope; e != nil && e.ExitCode != nil {
		exitCode = value.Int(int64(*e.ExitCode))
	}
	record, fields := t.Record(types.ProblemType.Cells())
	for i, text := range []string{cmp.Or(f.name, string(f.Outcome)), f.Message, f.Path, f.Limit, stderr} {
		fields[i] = t.Text(strings.ToValidUTF8(text, "?"))
	}
	fields[len(fields)-1] = exitCode
	return record
}
