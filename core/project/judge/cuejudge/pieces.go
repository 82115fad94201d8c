package cuejudge

import (
	"slices"

	"cuelang.org/go/cue"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// What CUE is given in one piece. Its memory is some 300 times the JSON's size,
// and its time grows with the square of a list's or a record's length.
const (
	largestPiece run.Size = 2 << 20
	mostEntries           = 50_000
)

// Check holds a value that has passed s against the type that s came from.
// An input comes back with the defaults that only CUE can work out.
// The error is a *[shape.Mismatch].
func Check(declared cue.Value, s *shape.Shape, value jsontext.Value, input bool) (jsontext.Value, error) {
	whole, mismatch := comparison{input: input}.pieces("", declared, s, value)
	switch {
	case mismatch != nil:
		return nil, mismatch
	case input:
		return whole, nil
	}
	return value, nil
}

// pieces gives CUE only the smallest parts of a value that hold a whole check,
// such as each record of a long list.
func (c comparison) pieces(path string, declared cue.Value, s *shape.Shape, value jsontext.Value) (jsontext.Value, *shape.Mismatch) {
	inner, separable := typesInside(declared, s)
	if !separable {
		return c.piece(path, declared, s, value)
	}
	var parts [][]byte
	for name, part := range shape.Entries(value) {
		at, of := shape.Index(path, len(parts)), s.Items
		if s.Kind == shape.Record {
			at, of = shape.Join(path, name), s.Member(name)
		}
		if own, needed := inner[name]; needed {
			var mismatch *shape.Mismatch
			if part, mismatch = c.pieces(at, own, of, part); mismatch != nil {
				return nil, mismatch
			}
		}
		if s.Kind == shape.Record {
			part = member(name, part)
		}
		parts = append(parts, part)
	}
	return enclose(value[0], parts, value[len(value)-1]), nil
}

// typesInside returns the types of the fields that need CUE, or under "" that of
// a list's elements, unless some check may span them.
func typesInside(declared cue.Value, s *shape.Shape) (map[string]cue.Value, bool) {
	// Taken out of its place, a recursive type has lost its recursive options.
	if s.Partial || s.Defs != nil || s.Prefix != nil || s.PatternFields != nil || s.Rest.NeedsCUE() || s.Kind != shape.List && s.Kind != shape.Record {
		return nil, false
	}
	inner := map[string]cue.Value{}
	if s.Kind == shape.List {
		inner[""] = withoutValidators(declared).LookupPath(cue.MakePath(cue.AnyIndex))
	}
	for _, field := range s.Fields {
		if field.Shape.NeedsCUE() {
			inner[field.Name] = declared.LookupPath(cue.MakePath(cue.Str(field.Name).Optional()))
		}
	}
	for _, own := range inner {
		if !own.Exists() {
			return nil, false
		}
	}
	return inner, true
}

// withoutValidators finds the list in [...T] & list.MinItems(1), which CUE takes
// for an error until it has elements. The tree has made those checks.
func withoutValidators(declared cue.Value) cue.Value {
	op, args := cue.Dereference(declared).Expr()
	rest := slices.DeleteFunc(args, func(arg cue.Value) bool {
		op, _ := arg.Expr()
		return op == cue.CallOp && arg.Kind() != cue.ListKind
	})
	if op == cue.AndOp && len(rest) == 1 {
		return withoutValidators(rest[0])
	}
	return declared
}

func tooLarge(path string, value jsontext.Value) *shape.Mismatch {
	const hint = "pass less at a time, or move the checks across fields into the program"
	switch {
	case len(value) > int(largestPiece):
		return shape.Mismatchf(path, "it has %d bytes, and a check that needs CUE spans at most %s", len(value), largestPiece).Hintf(hint)
	case longest(value) > mostEntries:
		return shape.Mismatchf(path, "a check that needs CUE spans no list or record of more than %d entries", mostEntries).Hintf(hint)
	}
	return nil
}

// longest counts the entries of the longest list or record in a value that could have too many.
func longest(value jsontext.Value) (most int) {
	if len(value) < 2*mostEntries || value[0] != '[' && value[0] != '{' {
		return 0
	}
	count := 0
	for _, entry := range shape.Entries(value) {
		count, most = count+1, max(most, longest(entry))
	}
	return max(count, most)
}
