// Package shape is the one description of a type.
//
// People write types in CUE. Each is compiled once into a [Shape], from which
// come the validator, JSON Schema, protobuf and the reading of key=value.
package shape

import (
	"fmt"
	"iter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Kind is the sort of value that a shape takes.
type Kind string

// The kinds of shape.
const (
	Any    Kind = "any"
	Null   Kind = "null"
	Bool   Kind = "bool"
	Int    Kind = "int"
	Number Kind = "number"
	Text   Kind = "text"
	Bytes  Kind = "bytes"
	List   Kind = "list"
	Record Kind = "record"
	Union  Kind = "union"
	// Ref stands for a recursive type. [Shape.Resolve] leads to it.
	Ref Kind = "ref"
)

// A Shape is a node of the type tree. A whole tree survives a round trip
// through JSON. It is not changed once made, and is safe for concurrent use.
type Shape struct {
	Kind Kind `json:"kind"`
	// Name is the CUE definition it came from, without the "#".
	// For a [Ref] it is the key in the root's Defs.
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`

	// Enum lists the only values allowed. One value makes a constant.
	Enum   []jsontext.Value `json:"enum,omitempty"`
	Bounds []Bound          `json:"bounds,omitempty"`
	// Patterns all hold for text.
	Patterns []*Pattern `json:"patterns,omitempty"`
	// Time makes text a date and time as in RFC 3339.
	Time bool `json:"time,omitzero"`
	// MinLength and MaxLength count characters, elements or fields.
	MinLength int  `json:"minLength,omitzero"`
	MaxLength *int `json:"maxLength,omitzero"`

	// Prefix holds the types of a list's first elements, which are required.
	Prefix []*Shape `json:"prefix,omitempty"`
	// Items is the type of a list's other elements. It is never nil for a
	// list: one of fixed length has a MaxLength.
	Items  *Shape `json:"items,omitzero"`
	Unique bool   `json:"unique,omitzero"`

	// Fields are a record's declared fields, in the order written.
	Fields []Field `json:"fields,omitempty"`
	// PatternFields give the types of undeclared fields whose names fit.
	PatternFields []PatternField `json:"patternFields,omitempty"`
	// Rest is the type of a record's other fields. If nil, there are none.
	Rest *Shape `json:"rest,omitzero"`
	// Open lets a result, but not an input, have other fields although Rest is nil.
	Open bool `json:"open,omitzero"`

	// Options are a union's alternatives. The first that fits is taken.
	Options []*Shape `json:"options,omitempty"`

	// Partial says that the CUE type has checks here which the tree does not hold.
	Partial bool `json:"partial,omitzero"`
	// Source is the CUE path of a root that needs CUE.
	Source string `json:"source,omitempty"`
	// Defs, on the root, are the types that each [Ref] below it names.
	Defs map[string]*Shape `json:"defs,omitempty"`

	target *Shape
}

// A Field is required unless it is optional or has a default.
type Field struct {
	Name     string         `json:"name"`
	Shape    *Shape         `json:"shape"`
	Optional bool           `json:"optional,omitzero"`
	Default  jsontext.Value `json:"default,omitzero"`
	// Conditional marks an optional field that is declared only for some values
	// of the others. In a result, CUE alone judges it.
	Conditional bool `json:"conditional,omitzero"`
}

// Required reports whether the field must be given.
func (f *Field) Required() bool { return !f.Optional && f.Default == nil }

// A PatternField is CUE's [Key]: Shape.
type PatternField struct {
	Key   *Shape `json:"key"`
	Shape *Shape `json:"shape"`
}

// A Bound compares a number or text with Value. Op is <, <=, >, >= or !=.
type Bound struct {
	Op    string         `json:"op"`
	Value jsontext.Value `json:"value"`
}

// Resolve returns the type that a [Ref] stands for, and any other shape as it is.
func (s *Shape) Resolve() *Shape {
	for s != nil && s.target != nil {
		s = s.target
	}
	return s
}

// NonNull returns T for the type "T | null", and otherwise s. Both are resolved.
func (s *Shape) NonNull() *Shape {
	if s = s.Resolve(); s != nil && s.Kind == Union && len(s.Options) == 2 {
		for i, option := range s.Options {
			if option.Kind == Null {
				return s.Options[1-i].Resolve()
			}
		}
	}
	return s
}

// Field returns a record's declared field, or nil.
func (s *Shape) Field(name string) *Field {
	if s = s.Resolve(); s != nil {
		for i := range s.Fields {
			if s.Fields[i].Name == name {
				return &s.Fields[i]
			}
		}
	}
	return nil
}

// Member returns the type that a record gives a field of that name, declared
// or not, or nil if it gives none.
func (s *Shape) Member(name string) *Shape {
	if field := s.Field(name); field != nil {
		return field.Shape
	}
	s = s.Resolve()
	for _, pattern := range s.PatternFields {
		if pattern.Key.Accepts(quote(name)) {
			return pattern.Shape
		}
	}
	return s.Rest
}

// Element returns the type of a list's element at that index.
func (s *Shape) Element(index int) *Shape {
	if s = s.Resolve(); index < len(s.Prefix) {
		return s.Prefix[index]
	}
	return s.Items
}

// NeedsCUE reports whether the type has checks that only CUE can judge.
func (s *Shape) NeedsCUE() bool {
	return s != nil && s.needsCUE(map[*Shape]bool{})
}

func (s *Shape) needsCUE(followed map[*Shape]bool) bool {
	if s.target != nil && !followed[s.target] {
		followed[s.target] = true
		return s.Partial || s.target.needsCUE(followed)
	}
	for child := range s.Children() {
		if child.needsCUE(followed) {
			return true
		}
	}
	return s.Partial
}

// Children yields the shapes directly inside s. It does not follow a [Ref].
func (s *Shape) Children() iter.Seq[*Shape] {
	return func(yield func(*Shape) bool) {
		for _, group := range [][]*Shape{s.Prefix, s.Options, {s.Items, s.Rest}} {
			for _, child := range group {
				if child != nil && !yield(child) {
					return
				}
			}
		}
		for _, field := range s.Fields {
			if !yield(field.Shape) {
				return
			}
		}
		for _, pattern := range s.PatternFields {
			if !yield(pattern.Key) || !yield(pattern.Shape) {
				return
			}
		}
	}
}

// Link joins each [Ref] below a root to its entry in Defs. Reading a shape
// from JSON does this.
func (s *Shape) Link() error {
	for _, def := range s.Defs {
		if err := def.link(s.Defs); err != nil {
			return err
		}
	}
	return s.link(s.Defs)
}

func (s *Shape) link(defs map[string]*Shape) error {
	if s.Kind == Ref {
		if s.target = defs[s.Name]; s.target == nil {
			return fmt.Errorf("the type #%s is not defined", s.Name)
		}
	}
	for child := range s.Children() {
		if err := child.link(defs); err != nil {
			return err
		}
	}
	return nil
}

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (s *Shape) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	type plain Shape
	if err := json.UnmarshalDecode(decoder, (*plain)(s)); err != nil || s.Defs == nil {
		return err
	}
	return s.Link()
}
