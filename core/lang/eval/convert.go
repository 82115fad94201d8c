package eval

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/core/lang/value"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

func (c *compiler) convert(x *check.Convert, operand expr) expr {
	from, to, at := x.X.Info().Type, x.Type, c.site(x.Pos)
	if x.Relation == types.Recoded {
		return func(t *thread) value.Value {
			v := operand(t)
			if t.site = at; v.IsNone() && to.Kind == types.Optional {
				return v
			}
			data := t.AppendJSON(nil, v, from)
			if to == types.JSONType {
				t.Charge(cap(data))
				return value.JSON(value.TextOf(data))
			}
			return t.receive(data, to, x.Outcome)
		}
	}
	if !to.Narrow() {
		to = to.Present()
	}
	passes := quickCheck(to)
	return func(t *thread) value.Value {
		v := operand(t)
		if v.IsNone() {
			return v
		}
		if t.site = at; to.Capacity > 0 && v.Len() > to.Capacity {
			problem := run.Problemf(run.Limit, "%s", to.Overflow(v.Len())).Hintf("raise the capacity, or make the value smaller")
			problem.Limit = "capacity"
			panic(problem)
		}
		if !passes(v) {
			t.check(t.AppendJSON(nil, v, to), to.Shape, x.Outcome)
		}
		return v
	}
}

// quickCheck tells most values that pass a type's own checks without making
// JSON of them. What it does not pass is left to the shape.
func quickCheck(t *types.Type) func(value.Value) bool {
	s, cases := t.Shape, t.Cases()
	switch {
	case !t.Checked:
		return func(value.Value) bool { return true }
	case s.Source != "" || s.Kind == shape.Union && cases == nil:
	case cases != nil && len(s.Patterns)+len(s.Bounds) == 0:
		return func(v value.Value) bool { return slices.Contains(cases, v.Text()) }
	case len(s.Enum) > 0:
	case t.Kind == types.Int:
		low, high := wholeBounds(s)
		return func(v value.Value) bool { return low <= v.Int() && v.Int() <= high }
	case t.Kind == types.Float:
		low, high := wholeBounds(s)
		return func(v value.Value) bool { return float64(low) <= v.Float() && v.Float() <= float64(high) }
	case t.Kind == types.List && !s.Unique && len(s.Prefix) == 0, t.Kind == types.Map && len(s.PatternFields) == 0:
		return func(v value.Value) bool {
			return v.Len() >= s.MinLength && (s.MaxLength == nil || v.Len() <= *s.MaxLength)
		}
	}
	return func(value.Value) bool { return false }
}

// wholeBounds is a range in which every number passes the bounds. It may be empty.
func wholeBounds(s *shape.Shape) (low, high int64) {
	// Up to here, an int and its neighbours are exact as floats too.
	const exact = 1 << 52
	low, high = -exact, exact
	for _, bound := range s.Bounds {
		limit, err := strconv.ParseFloat(string(bound.Value), 64)
		limit = max(-2*exact, min(limit, 2*exact))
		switch _, notWhole := strconv.ParseInt(string(bound.Value), 10, 64); {
		case err != nil || bound.Op == "!=":
			return 1, 0
		case bound.Op == ">=" && notWhole == nil:
			low = max(low, int64(limit))
		case bound.Op == "<=" && notWhole == nil:
			high = min(high, int64(limit))
		case bound.Op[0] == '>':
			low = max(low, int64(math.Floor(limit))+1)
		default:
			high = min(high, int64(math.Ceil(limit))-1)
		}
	}
	return low, high
}

// check throws unless JSON fits a shape, and returns it with an input's defaults filled in.
func (t *thread) check(data []byte, s *shape.Shape, outcome run.Outcome) []byte {
	var err error
	input := outcome == run.BadInput
	switch {
	case s.Source != "":
		data, err = t.host.Check(t.ctx, s, data, input)
	case input:
		data, err = s.CheckInput(data)
	default: // A part of a type that needs CUE is judged when the whole is made.
		data, err = s.CheckResult(data)
	}
	if err == nil {
		return data
	}
	t.poll()
	problem := run.AsProblem(err, outcome)
	if mismatch, ok := errors.AsType[*shape.Mismatch](err); ok {
		problem.Path, problem.Hint = mismatch.Path, mismatch.Hint
	}
	panic(problem)
}

// receive makes a value of JSON that nothing has checked yet.
func (t *thread) receive(data []byte, to *types.Type, outcome run.Outcome) value.Value {
	described := to.Describe()
	return t.decode(t.check(data, described, outcome), to, described, outcome)
}

// decode makes a value of JSON that has passed the shape that describes its type.
func (t *thread) decode(data []byte, to *types.Type, described *shape.Shape, outcome run.Outcome) value.Value {
	v := t.FromJSON(data, to, outcome)
	if to.Shape == nil && described.NeedsCUE() {
		t.judgeParts(v, to, outcome)
	}
	return v
}

// judgeParts has CUE judge each declared type inside one that the source spells out, such as list<Claim>.
func (t *thread) judgeParts(v value.Value, of *types.Type, outcome run.Outcome) {
	switch {
	case v.IsNone():
	case of.Shape != nil:
		if of.Shape.Source != "" {
			t.check(t.AppendJSON(nil, v, of), of.Shape, outcome)
		}
	case of.Kind == types.Optional:
		t.judgeParts(v, of.Elem, outcome)
	case of.Kind == types.Record:
		for i, field := range of.Fields {
			t.judgeParts(v.Fields()[i], field.Type, outcome)
		}
	default:
		for _, item := range v.Items() {
			t.judgeParts(item, of.Elem, outcome)
		}
		for _, key := range v.Keys() {
			t.judgeParts(v.Entries()[key], of.Elem, outcome)
		}
	}
}
