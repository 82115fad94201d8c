// Package shape is the one description of a type.
//
// People write types in CUE. Each is compiled once into a [Shape], from which
// come the validator, JSON Schema, protobuf and the reading of key=value.
package shape

import "github.com/go-json-experiment/json/jsontext"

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
)

// A Shape is a node of the type tree. It survives a round trip through JSON.
type Shape struct {
	Kind Kind `json:"kind"`
	// Name is the CUE definition it came from, without the "#".
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	// Items is the type of a list's elements.
	Items *Shape `json:"items,omitzero"`
	// Fields are a record's declared fields, in the order written.
	Fields []Field `json:"fields,omitempty"`
	// Rest is the type of a record's other fields. If nil, there are none.
	Rest *Shape `json:"rest,omitzero"`
	// Options are a union's alternatives.
	Options []*Shape `json:"options,omitempty"`
}

// A Field is required unless it is optional or has a default.
type Field struct {
	Name     string         `json:"name"`
	Shape    *Shape         `json:"shape"`
	Optional bool           `json:"optional,omitzero"`
	Default  jsontext.Value `json:"default,omitzero"`
}
