// Package cuejudge is the side of the judge that links CUE.
//
// Unification alone would be too kind: it supplies what a value leaves out.
// So the unified value is then compared with what was given.
package cuejudge

import (
	"bytes"
	"errors"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/core/project/cuetype"
	"github.com/ael-lang/ael/core/project/judge"
	"github.com/ael-lang/ael/schemas/shape"
)

// Answer judges a request whose sources evaluate to root.
func Answer(root cue.Value, request judge.Request) (judge.Verdict, error) {
	declared := root.LookupPath(cue.ParsePath(request.Path))
	s, err := cuetype.Compile(declared)
	if err != nil {
		return judge.Verdict{}, err
	}
	value, err := Check(declared, s, request.Value, request.Input)
	if mismatch, ok := errors.AsType[*shape.Mismatch](err); ok {
		return judge.Verdict{Mismatch: mismatch}, nil
	}
	return judge.Verdict{Value: value}, err
}

func (c comparison) piece(path string, declared cue.Value, s *shape.Shape, value jsontext.Value) (jsontext.Value, *shape.Mismatch) {
	if mismatch := tooLarge(path, value); mismatch != nil {
		return nil, mismatch
	}
	data := cuecontext.New().CompileBytes(appendCUE(nil, s, value), cue.Filename(dataFile))
	if data.Validate() != nil {
		return nil, conflict(path, data)
	}
	unified := declared.Unify(data)
	if unified.Validate() != nil {
		return nil, conflict(path, unified)
	}
	return c.value(path, unified, s, value)
}

type comparison struct {
	input bool
	// guessed is set inside a union, where CUE may take another option than the tree did.
	guessed bool
}

// value returns what was given, with defaults filled in.
func (c comparison) value(path string, unified cue.Value, s *shape.Shape, given jsontext.Value) (jsontext.Value, *shape.Mismatch) {
	if given[0] != '{' && given[0] != '[' {
		return given, unfinished(path, unified)
	}
	c.guessed = c.guessed || s.NonNull().Kind == shape.Union
	s = optionFor(s, given)
	var first *shape.Mismatch
	// CUE cannot choose between options that differ only in what is missing.
	for _, option := range alternatives(unified) {
		compare := c.list
		if given[0] == '{' {
			compare = c.record
		}
		whole, mismatch := compare(path, option, s, given)
		if mismatch == nil {
			mismatch = unfinished(path, option)
		}
		if mismatch == nil {
			return whole, nil
		}
		if first == nil {
			first = mismatch
		}
	}
	return nil, first
}

func alternatives(v cue.Value) []cue.Value {
	if v.Kind() == cue.BottomKind {
		if op, options := v.Eval().Expr(); op == cue.OrOp || op == cue.NoOp && len(options) == 1 {
			return options
		}
	}
	return []cue.Value{v}
}

// unfinished reports a check that could not be made, for want of an optional field.
func unfinished(path string, unified cue.Value) *shape.Mismatch {
	if err := unified.Err(); err != nil {
		return explain(path, err)
	}
	return nil
}

func (c comparison) list(path string, unified cue.Value, s *shape.Shape, given jsontext.Value) (jsontext.Value, *shape.Mismatch) {
	elements, err := unified.List()
	if err != nil {
		return nil, explain(path, err)
	}
	var all [][]byte
	for _, element := range shape.Entries(given) {
		elements.Next()
		whole, mismatch := c.value(shape.Index(path, len(all)), elements.Value(), elementOf(s, len(all)), element)
		if mismatch != nil {
			return nil, mismatch
		}
		all = append(all, whole)
	}
	return enclose('[', all, ']'), nil
}

func (c comparison) record(path string, unified cue.Value, s *shape.Shape, given jsontext.Value) (jsontext.Value, *shape.Mismatch) {
	fields, err := unified.Fields(cue.Optional(true))
	if err != nil {
		return nil, explain(path, err)
	}
	values := map[string]cue.Value{}
	for name := range shape.Entries(given) {
		values[name] = cue.Value{}
	}
	var all, defaults [][]byte
	for fields.Next() {
		name := fields.Selector().Unquoted()
		if _, ok := values[name]; ok {
			values[name] = fields.Value()
		} else if !fields.IsOptional() {
			preferred, ok := c.defaultOf(fields, s)
			if !ok {
				return nil, shape.Mismatchf(shape.Join(path, name), "required field is missing").
					Hintf("add %q: %v", name, fields.Value())
			}
			defaults = append(defaults, member(name, preferred))
		}
	}
	for name, value := range shape.Entries(given) {
		if c.input && undeclared(unified, s, values[name]) {
			return nil, shape.Mismatchf(shape.Join(path, name), "no such field").Hintf("leave it out: the other fields' values do not call for it")
		}
		whole, mismatch := c.value(shape.Join(path, name), values[name], memberOf(s, name), value)
		if mismatch != nil {
			return nil, mismatch
		}
		all = append(all, member(name, whole))
	}
	return enclose('{', append(all, defaults...), '}'), nil
}

// undeclared finds a field that the tree had to allow, but that no condition declared in the end.
func undeclared(record cue.Value, s *shape.Shape, field cue.Value) bool {
	source := field.Source()
	return s.Partial && len(s.Fields) > 0 && fromDataAlone(source) && !record.LookupPath(cue.MakePath(cue.AnyString)).Exists()
}

// defaultOf returns the default of a field that was not given, if it has one.
func (c comparison) defaultOf(field *cue.Iterator, s *shape.Shape) (jsontext.Value, bool) {
	v := field.Value()
	preferred, chosen := v.Default()
	text, err := preferred.MarshalJSON()
	value := jsontext.Value(text)
	if err != nil || value.Compact() != nil || field.Selector().ConstraintType() == cue.RequiredConstraint {
		return nil, false
	}
	if declared := s.Field(field.Selector().Unquoted()); declared != nil && !declared.Conditional && !c.guessed {
		// The tree let it be left out, so it has a default.
		return value, true
	}
	return value, chosen && v.Kind() == cue.BottomKind && !isWholeNumber(v)
}

func member(name string, value []byte) []byte {
	quoted, _ := jsontext.AppendQuote(nil, name)
	return slices.Concat(quoted, []byte{':'}, value)
}

func enclose(opening byte, parts [][]byte, closing byte) jsontext.Value {
	return slices.Concat([]byte{opening}, bytes.Join(parts, []byte{','}), []byte{closing})
}
