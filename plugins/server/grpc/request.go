package main

import (
	"bytes"
	"encoding/base64"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/ael-lang/ael/schemas/callproto"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// inputOf turns a request into the call's input. The core checks it against its type.
func inputOf(method *callproto.Method, message wire) ([]byte, *run.Problem) {
	r := requestReader{out: make([]byte, 0, len(message)+len(message)/4+16)}
	if r.message(method.Request, message); r.fault != nil {
		return nil, &run.Problem{Message: r.fault.Message, Path: r.fault.Path, Hint: r.fault.Hint}
	}
	if method.Call.Input == nil {
		return nil, nil
	}
	return r.out, nil
}

// A requestReader writes protobuf as JSON. After a fault it does nothing.
type requestReader struct {
	out   []byte
	path  []step
	fault *shape.Mismatch
}

// A step leads to an element, or with a negative index to a field.
type step struct {
	name  string
	index int
}

func (r *requestReader) fail(hint, format string, args ...any) {
	path := ""
	for _, each := range r.path {
		if each.index >= 0 {
			path = shape.Index(path, each.index)
		} else {
			path = shape.Join(path, each.name)
		}
	}
	if r.fault == nil {
		r.fault = shape.Mismatchf(path, format, args...).Hintf("%s", hint)
	}
}

func (r *requestReader) message(m *callproto.Message, data []byte) {
	if len(r.path) > shape.MaxDepth {
		r.fail("flatten the value", "nested more than %d levels deep", shape.MaxDepth)
	}
	values := r.split(m, data)
	if r.fault != nil {
		return
	}
	if m.Box {
		r.box(m, values[0])
		return
	}
	takeMarks(m, values)
	start := len(r.out)
	r.out = append(r.out, '{')
	for i, field := range m.Fields {
		if values[i] != nil && field == m.Others {
			r.others(values[i][len(values[i])-1])
		} else if values[i] != nil {
			r.name(field.Key)
			r.within(step{field.Key, -1}, func() { r.field(field, values[i]) })
		}
	}
	r.closeRecord(m, values, start)
}

// takeMarks makes each list or map that is marked as empty one that was sent.
func takeMarks(m *callproto.Message, values [][][]byte) {
	for i, field := range m.Fields {
		if field.Marks == nil {
			continue
		}
		said, _ := protowire.ConsumeVarint(merged(field, values[i]))
		if list := slices.Index(m.Fields, field.Marks); said != 0 && values[list] == nil {
			values[list] = [][]byte{}
		}
		values[i] = nil
	}
}

func (r *requestReader) box(m *callproto.Message, values [][]byte) {
	field := m.Fields[0]
	switch unset := unsetValue(m, field, &m.Records[0].Fields[0]); {
	case values != nil:
		r.field(field, values)
	case unset != "":
		r.out = append(r.out, unset...)
	default:
		r.fail("set it", "the field %s of %s is not set", field.Name, m.Name)
	}
}

// closeRecord adds the required fields that protobuf does not send: empty
// lists and maps, and nulls. In a choice, it takes those that make an option fit.
func (r *requestReader) closeRecord(m *callproto.Message, values [][][]byte, start int) {
	given := len(r.out)
	for _, record := range m.Records {
		for i, field := range m.Fields {
			if values[i] != nil {
				continue
			}
			if unset := unsetValue(m, field, record.Field(field.Key)); unset != "" {
				r.name(field.Key)
				r.out = append(r.out, unset...)
			}
		}
		if r.out = append(r.out, '}'); len(m.Records) == 1 || r.fault != nil {
			return
		}
		if _, err := record.CheckInput(r.out[start:]); err == nil {
			return
		}
		r.out = r.out[:given]
	}
	r.out = append(r.out, '}')
}

// unsetValue is the JSON that a field stands for when it is not sent, or "" for none.
func unsetValue(m *callproto.Message, field *callproto.Field, declared *shape.Field) string {
	switch {
	case declared == nil || !declared.Required():
		return ""
	case (field.Label == callproto.Single || !m.Box) && declared.Shape.Kind != shape.Any && declared.Shape.Accepts([]byte("null")):
		return "null"
	case field.Label == callproto.Repeated:
		return "[]"
	case field.Label == callproto.Map:
		return "{}"
	}
	return ""
}

func (r *requestReader) within(next step, read func()) {
	r.path = append(r.path, next)
	read()
	r.path = r.path[:len(r.path)-1]
}

func (r *requestReader) comma() {
	if last := r.out[len(r.out)-1]; last != '{' && last != '[' {
		r.out = append(r.out, ',')
	}
}

func (r *requestReader) name(name string) {
	r.comma()
	r.text([]byte(name))
	r.out = append(r.out, ':')
}

func (r *requestReader) text(text []byte) {
	var err error
	if r.out, err = jsontext.AppendQuote(r.out, text); err != nil {
		r.fail("write it as UTF-8", "the text is not valid UTF-8")
	}
}

func (r *requestReader) others(text []byte) {
	object := bytes.TrimSpace(text)
	if !jsontext.Value(text).IsValid() || object[0] != '{' {
		r.fail(`write it like {"name": 1}`, "other_fields is not a JSON object")
	} else if members := bytes.TrimSpace(object[1 : len(object)-1]); len(members) > 0 {
		r.comma()
		r.out = append(r.out, members...)
	}
}

func (r *requestReader) field(field *callproto.Field, values [][]byte) {
	switch field.Label {
	case callproto.Single:
		r.value(field, merged(field, values))
	case callproto.Repeated:
		r.list(field, values)
	case callproto.Map:
		entry := mapEntry(field)
		r.out = append(r.out, '{')
		for i := 0; i < len(values) && r.fault == nil; i++ {
			if parts := r.split(entry, values[i]); parts != nil {
				key := string(merged(entry.Fields[0], parts[0]))
				r.name(key)
				r.within(step{key, -1}, func() { r.value(field, merged(field, parts[1])) })
			}
		}
		r.out = append(r.out, '}')
	}
}

func (r *requestReader) list(field *callproto.Field, values [][]byte) {
	r.out = append(r.out, '[')
	kind, count := wireType(field), 0
	element := func(value []byte) {
		r.comma()
		r.within(step{index: count}, func() { r.value(field, value) })
		count++
	}
	for _, packed := range values {
		if kind == protowire.BytesType && r.fault == nil {
			element(packed)
		}
		for kind != protowire.BytesType && len(packed) > 0 && r.fault == nil {
			value, rest, ok := cutValue(kind, packed)
			if element(value); !ok {
				r.fail(regenerate, "the list is cut short")
			}
			packed = rest
		}
	}
	r.out = append(r.out, ']')
}

// value takes no data as the type's zero, which a map's entry may leave out.
func (r *requestReader) value(field *callproto.Field, data []byte) {
	switch field.Type {
	case callproto.Nested:
		r.message(field.Message, data)
	case callproto.String:
		r.text(data)
	case callproto.Bytes:
		r.out = append(base64.StdEncoding.AppendEncode(append(r.out, '"'), data), '"')
	case callproto.JSON:
		if !jsontext.Value(data).IsValid() {
			r.fail(`this field holds JSON text, so text in it needs quotes of its own`, "%.80q is not JSON", data)
		}
		r.out = append(r.out, data...)
	case callproto.Double:
		bits, _ := protowire.ConsumeFixed64(data)
		number := math.Float64frombits(bits)
		if math.IsNaN(number) || math.IsInf(number, 0) {
			r.fail("JSON has no NaN or Infinity", "want number, got %v", number)
			return
		}
		r.out = append(r.out, jsontext.Float(number).String()...)
	default:
		r.varint(field.Type, data)
	}
}

func (r *requestReader) varint(kind callproto.Type, data []byte) {
	switch number, _ := protowire.ConsumeVarint(data); kind {
	case callproto.Bool:
		r.out = strconv.AppendBool(r.out, number != 0)
	case callproto.Uint64:
		r.out = strconv.AppendUint(r.out, number, 10)
	default:
		r.out = strconv.AppendInt(r.out, int64(number), 10)
	}
}
