package main

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/ael-lang/ael/schemas/callproto"
	"github.com/ael-lang/ael/schemas/shape"
)

var errOtherType = errors.New("it is of another type")

// responseOf writes a result as protobuf. It fails rather than change or drop anything.
func responseOf(method *callproto.Method, result jsontext.Value) (wire, error) {
	compact, err := (&shape.Shape{Kind: shape.Any}).CheckResult(result)
	if err != nil {
		return nil, err
	}
	return appendMessage(make([]byte, 0, len(compact)+16), method.Response, compact)
}

func appendMessage(out []byte, m *callproto.Message, value jsontext.Value) ([]byte, error) {
	if m.Box {
		return appendField(out, m.Fields[0], value)
	}
	if value[0] != '{' {
		return nil, errOtherType
	}
	var others []byte
	for name, member := range shape.Entries(value) {
		written, err := out, errOtherType
		if index := slices.IndexFunc(m.Fields, func(field *callproto.Field) bool { return field.Key == name && field != m.Others && field.Marks == nil }); index >= 0 {
			written, err = appendField(out, m.Fields[index], member)
			if err == nil && len(written) == len(out) && member[0] != 'n' {
				written = appendMark(out, m, m.Fields[index])
			}
		}
		switch {
		case err == nil:
			out = written
		case errors.Is(err, errOtherType) && m.Others != nil:
			others, _ = jsontext.AppendQuote(append(others, ','), name)
			others = append(append(others, ':'), member...)
		default:
			return nil, fmt.Errorf("%s: %w", shape.Join("", name), err)
		}
	}
	if others == nil {
		return out, nil
	}
	others[0] = '{'
	return appendField(out, m.Others, append(others, '}'))
}

// appendMark says that a list or a map is empty, if the message has a field for that.
func appendMark(out []byte, m *callproto.Message, empty *callproto.Field) []byte {
	if at := slices.IndexFunc(m.Fields, func(field *callproto.Field) bool { return field.Marks == empty }); at >= 0 {
		return protowire.AppendVarint(protowire.AppendTag(out, protowire.Number(m.Fields[at].Number), protowire.VarintType), 1)
	}
	return out
}

func appendField(out []byte, field *callproto.Field, value jsontext.Value) (_ []byte, err error) {
	number, kind := protowire.Number(field.Number), wireType(field)
	switch {
	case value[0] == 'n' && (field.Type != callproto.JSON || field.Label != callproto.Single):
		return out, nil
	case field.Label == callproto.Single:
		return appendValue(protowire.AppendTag(out, number, kind), field, value)
	case field.Label == callproto.Map && value[0] == '{':
		return appendMap(out, field, value)
	case field.Label == callproto.Map, value[0] != '[':
		return nil, errOtherType
	case kind != protowire.BytesType && len(value) > len("[]"):
		return appendSized(protowire.AppendTag(out, number, protowire.BytesType), func(out []byte) ([]byte, error) {
			return appendElements(out, nil, field, value)
		})
	}
	return appendElements(out, protowire.AppendTag(nil, number, kind), field, value)
}

// appendElements puts tag before each element. Packed numbers have none.
func appendElements(out, tag []byte, field *callproto.Field, list jsontext.Value) (_ []byte, err error) {
	for _, element := range shape.Entries(list) {
		if out, err = appendValue(append(out, tag...), field, element); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func appendMap(out []byte, field *callproto.Field, object jsontext.Value) (_ []byte, err error) {
	valueField := mapEntry(field).Fields[1]
	for key, value := range shape.Entries(object) {
		out, err = appendSized(protowire.AppendTag(out, protowire.Number(field.Number), protowire.BytesType), func(out []byte) ([]byte, error) {
			out = protowire.AppendString(protowire.AppendTag(out, 1, protowire.BytesType), key)
			return appendValue(protowire.AppendTag(out, 2, wireType(valueField)), valueField, value)
		})
		if err != nil {
			return nil, err
		}
	}
	return out, nil
}

// appendSized puts the length before what write appends. It leaves room for a short one.
func appendSized(out []byte, write func([]byte) ([]byte, error)) ([]byte, error) {
	start := len(out)
	out, err := write(append(out, 0))
	if err != nil {
		return nil, err
	}
	var size [10]byte
	return slices.Replace(out, start, start+1, protowire.AppendVarint(size[:0], uint64(len(out)-start-1))...), nil
}

func appendValue(out []byte, field *callproto.Field, value jsontext.Value) ([]byte, error) {
	switch kind := value.Kind(); {
	case field.Type == callproto.JSON:
		return protowire.AppendBytes(out, value), nil
	case field.Type == callproto.Nested:
		return appendSized(out, func(out []byte) ([]byte, error) { return appendMessage(out, field.Message, value) })
	case field.Type == callproto.String && kind == '"':
		return appendSized(out, func(out []byte) ([]byte, error) { return jsontext.AppendUnquote(out, value) })
	case field.Type == callproto.Bytes && kind == '"':
		text, _ := jsontext.AppendUnquote(nil, value)
		return appendSized(out, func(out []byte) ([]byte, error) { return base64.StdEncoding.AppendDecode(out, text) })
	case field.Type == callproto.Bool && (kind == 't' || kind == 'f'):
		return protowire.AppendVarint(out, protowire.EncodeBool(kind == 't')), nil
	case kind == '0':
		return appendNumber(out, field, value)
	}
	return nil, errOtherType
}

func appendNumber(out []byte, field *callproto.Field, value jsontext.Value) (_ []byte, err error) {
	plain := !bytes.ContainsAny(value, ".eE")
	switch {
	case field.Type == callproto.Int64 && plain:
		var number int64
		number, err = strconv.ParseInt(string(value), 10, 64)
		out = protowire.AppendVarint(out, uint64(number))
	case field.Type == callproto.Uint64 && plain:
		var number uint64
		number, err = strconv.ParseUint(string(value), 10, 64)
		out = protowire.AppendVarint(out, number)
	case field.Type == callproto.Double:
		var number float64
		// A fraction is taken to mean the nearest double, but a whole number keeps every digit.
		if number, err = strconv.ParseFloat(string(value), 64); plain && len(value) > 15 && !spells(value, number) {
			err = strconv.ErrRange
		}
		out = protowire.AppendFixed64(out, math.Float64bits(number))
	default:
		return nil, errOtherType
	}
	if err != nil {
		return nil, fmt.Errorf("%.40s cannot be held by %s", []byte(value), field.TypeName())
	}
	return out, nil
}

// spells reports whether digits are the double's exact value, or its shortest form.
func spells(digits []byte, number float64) bool {
	return string(digits) == strconv.FormatFloat(number, 'f', 0, 64) || string(digits) == strconv.FormatFloat(number, 'f', -1, 64)
}
