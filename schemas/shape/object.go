package shape

import (
	"bytes"
	"slices"
)

// MCP and protobuf take only an object as a whole input or result. Any other
// type travels there as the one field of an object, under these names.
const (
	InputField  = "input"
	ResultField = "result"
)

// Wrapped reports whether the type needs an object around it. No input at
// all, a nil shape, is an empty object.
func (s *Shape) Wrapped() bool { return s != nil && s.Resolve().Kind != Record }

// AsObject returns the type as a record: itself, or one whose only field holds it.
func (s *Shape) AsObject(field string) *Shape {
	switch {
	case s == nil:
		return &Shape{Kind: Record}
	case s.Wrapped():
		return &Shape{Kind: Record, Fields: []Field{{Name: field, Shape: s}}}
	}
	return s.Resolve()
}

// WrapResult turns a result into a value of s.AsObject(ResultField).
func (s *Shape) WrapResult(result []byte) []byte {
	if !s.Wrapped() {
		return result
	}
	return slices.Concat([]byte("{"), member(ResultField, result), []byte("}"))
}

// UnwrapInput turns a value of s.AsObject(InputField) into the input, which
// is not checked yet. Nothing and null stand for an empty object. For a nil
// shape the input is nil. The error is a *[Mismatch].
func (s *Shape) UnwrapInput(object []byte) ([]byte, error) {
	if trimmed := bytes.Trim(object, whitespace); len(trimmed) == 0 || string(trimmed) == "null" {
		object = []byte("{}")
	}
	switch {
	case s == nil:
		_, err := s.AsObject(InputField).CheckInput(object)
		return nil, err
	case !s.Wrapped():
		return object, nil
	}
	line, err := (&Shape{Kind: Any}).AsObject(InputField).CheckInput(object)
	if err != nil {
		return nil, err
	}
	return line[stringEnd(line, 1)+1 : len(line)-1], nil
}
