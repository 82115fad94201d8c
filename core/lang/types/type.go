// Package types is the language's view of the type tree of schemas/shape.
//
// A [Type] adds what a program needs, such as capacities and the order of a
// record's fields. Whether a value passes a type's checks is the shape's to say.
package types

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ael-lang/ael/schemas/shape"
)

// A Kind is a sort of type.
type Kind uint8

// The kinds up to Record are data, which JSON can carry.
const (
	// Invalid stands where a fault was reported, and fits everything.
	Invalid Kind = iota
	Bool
	Int
	Float
	Text
	Bytes
	// JSON is a value that a program can pass on but not look into, such as a union of records.
	JSON
	// None is the type of the word none.
	None
	Optional
	List
	Map
	Record
	// Handle is a folder or a session, told apart by Name.
	Handle
	// Void is the result of what gives none.
	Void
)

// A Type never changes once it is made. A named record may contain itself.
type Type struct {
	Kind Kind
	Name string
	// Elem is what a list, map or optional holds.
	Elem *Type
	// Capacity bounds the bytes of a text or the items of a list. Zero is no bound.
	Capacity int
	Fields   []Field
	// Rest is the type of an open record's other fields, which travel with it unseen.
	Rest *Type
	// Shape is set for a type from ael.cue.
	Shape *shape.Shape
	// Checked says that Shape asks more of a value than its kind and its parts' types do.
	Checked bool
}

// A Field is a part of a record.
type Field struct {
	Name string
	Type *Type
	// Omittable says that none is written by leaving the field out, and not as null.
	Omittable bool
	Default   []byte
}

// The types that take no arguments.
var (
	InvalidType = &Type{}
	BoolType    = &Type{Kind: Bool, Name: "bool"}
	IntType     = &Type{Kind: Int, Name: "int"}
	FloatType   = &Type{Kind: Float, Name: "float"}
	TextType    = &Type{Kind: Text, Name: "text"}
	BytesType   = &Type{Kind: Bytes, Name: "bytes"}
	JSONType    = &Type{Kind: JSON, Name: "json"}
	NoneType    = &Type{Kind: None, Name: "none"}
	VoidType    = &Type{Kind: Void, Name: "nothing"}
	FolderType  = &Type{Kind: Handle, Name: "folder"}
	SessionType = &Type{Kind: Handle, Name: "session"}
)

// ProblemType is what an arm of "match try" is told.
var ProblemType = &Type{Kind: Record, Name: "Problem", Fields: []Field{
	{Name: "outcome", Type: TextType}, {Name: "message", Type: TextType}, {Name: "path", Type: TextType},
	{Name: "limit", Type: TextType}, {Name: "stderr", Type: TextType},
	{Name: "exit_code", Type: &Type{Kind: Optional, Elem: IntType}, Omittable: true},
}}

// StatType describes a file.
var StatType = &Type{Kind: Record, Name: "Stat", Fields: []Field{
	{Name: "name", Type: TextType}, {Name: "size", Type: IntType},
	{Name: "is_folder", Type: BoolType}, {Name: "modified", Type: IntType},
}}

// Builtin lists the types that every program can name.
func Builtin() []*Type {
	return []*Type{BoolType, IntType, FloatType, TextType, BytesType, JSONType, FolderType, SessionType, ProblemType, StatType}
}

// ListOf is list<elem>.
func ListOf(elem *Type) *Type { return &Type{Kind: List, Elem: elem} }

// MapOf is map<elem>.
func MapOf(elem *Type) *Type { return &Type{Kind: Map, Elem: elem} }

// OptionalOf is t?. There is only one way to be absent, so T?? is T?.
func OptionalOf(t *Type) *Type {
	if t.Kind == Optional || t.Kind == Invalid {
		return t
	}
	return &Type{Kind: Optional, Elem: t}
}

// Bounded is a plain text, bytes or list with a capacity.
func (t *Type) Bounded(capacity int) *Type {
	return &Type{Kind: t.Kind, Elem: t.Elem, Capacity: capacity}
}

// Present is T for T?, and any other type itself.
func (t *Type) Present() *Type {
	if t.Kind == Optional {
		return t.Elem
	}
	return t
}

// Plain drops capacities and checks, down to the first record.
func (t *Type) Plain() *Type {
	switch t.Kind {
	case Bool, Int, Float, Text, Bytes, JSON:
		return Builtin()[t.Kind-Bool]
	case Optional, List, Map:
		return &Type{Kind: t.Kind, Elem: t.Elem.Plain()}
	}
	return t
}

// IsData says whether JSON can carry the type.
func (t *Type) IsData() bool { return t.Kind <= Record }

// Narrow says whether a value needs a look before it may have this type.
func (t *Type) Narrow() bool { return t.Checked || t.Capacity > 0 }

// Field is the index of a record's field, or -1.
func (t *Type) Field(name string) int {
	for i := range t.Fields {
		if t.Fields[i].Name == name {
			return i
		}
	}
	return -1
}

// Cells is the size of a record: its fields, and then a map of the rest if it is open.
func (t *Type) Cells() int {
	if t.Rest != nil {
		return len(t.Fields) + 1
	}
	return len(t.Fields)
}

// Overflow says that a value of this length is past the capacity.
func (t *Type) Overflow(length int) string {
	unit := "bytes"
	if t.Kind == List {
		unit = "items"
	}
	return fmt.Sprintf("%d %s do not fit in %s", length, unit, t)
}

// String spells the type as a program does.
func (t *Type) String() string {
	var out strings.Builder
	t.spell(&out)
	return out.String()
}

func (t *Type) spell(out *strings.Builder) {
	const enough = 200
	switch {
	case t.Name != "":
		out.WriteString(t.Name)
	case out.Len() > enough:
		out.WriteString("…")
	case t.Kind == Optional:
		t.Elem.spell(out)
		out.WriteString("?")
	case t.Kind == Record:
		out.WriteString("{")
		for i, field := range t.Fields {
			if i > 0 {
				out.WriteString(", ")
			}
			out.WriteString(field.Name + ": ")
			field.Type.spell(out)
		}
		out.WriteString("}")
	case t.Kind == List || t.Kind == Map:
		out.WriteString(map[Kind]string{List: "list<", Map: "map<"}[t.Kind])
		t.Elem.spell(out)
		if t.Capacity > 0 {
			out.WriteString(", " + strconv.Itoa(t.Capacity))
		}
		out.WriteString(">")
	default:
		out.WriteString(t.Plain().Name)
		if t.Capacity > 0 {
			out.WriteString("<" + strconv.Itoa(t.Capacity) + ">")
		}
	}
}
