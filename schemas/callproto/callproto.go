// Package callproto describes a project's typed gRPC service, ael.calls.Calls.
//
// The .proto text, the descriptors that reflection serves and the conversion
// of messages all come from one [File]. It links no protobuf library.
package callproto

import (
	"hash/fnv"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// Calls are one service in one package. Edges are a service each, in another.
const (
	CallsPackage = "ael.calls"
	CallsService = "Calls"
	EdgesPackage = "ael.edges"
)

// A File is services and their messages.
type File struct {
	Package  string
	Services []*Service
	// Methods are those of all the services.
	Methods  []*Method
	Messages []*Message
}

// A Service is the calls, or one edge.
type Service struct {
	Name, Comment string
	Methods       []*Method
}

// Streams reports whether the method answers with any number of messages.
func (m *Method) Streams() bool { return m.Call.Mode == "stream" }

// A Method runs one call.
type Method struct {
	Name              string
	Call              run.Callable
	Request, Response *Message
}

// A Message stands for a record, or a choice of records, unless it is a Box.
type Message struct {
	pkg           string
	Name, Comment string
	Fields        []*Field
	// Records are the alternatives whose fields it has.
	Records []*shape.Shape
	// Box marks a message that stands for the value of its only field, where
	// protobuf allows no list, map or null: in a list or a map.
	Box bool
	// Others, unless nil, is the one of Fields that holds a JSON object of the
	// fields that have no declaration of their own.
	Others *Field
}

// A Field is one field of a message.
type Field struct {
	// Key is its name in JSON, and Name that made fit for protobuf.
	Name, Key string
	Comment   string
	Number    int32
	Label     Label
	Type      Type
	// Message is set for the type Nested.
	Message *Message
	// Marks, unless nil, is the list or map that this field says is there but empty.
	Marks *Field
}

// A Label says how many values a field has.
type Label int

// The labels. A Map has text for keys.
const (
	Single Label = iota
	Repeated
	Map
)

// A Type is how a field's values travel.
type Type int

// The types. JSON is a string that holds JSON text, for what protobuf has no
// type for: google.protobuf.Value would round large integers.
const (
	JSON Type = iota
	Bool
	Int64
	Uint64
	Double
	String
	Bytes
	Nested
)

// TypeName is the name of the field's type in a .proto file.
func (f *Field) TypeName() string {
	if f.Type == Nested {
		return f.Message.Name
	}
	return [...]string{JSON: "string", Bool: "bool", Int64: "int64", Uint64: "uint64", Double: "double", String: "string", Bytes: "bytes"}[f.Type]
}

// The numbers that no name gives: protobuf keeps 19000 to 19999 for itself.
const (
	ownField    = 1
	firstNumber = 20_000
	lastNumber  = 1<<29 - 1
)

// number depends on the name alone, so no edit of a type changes it.
func number(name string) int32 {
	hash := fnv.New32a()
	hash.Write([]byte(name))
	return int32(firstNumber + hash.Sum32()%(lastNumber-firstNumber+1))
}
