package call

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// fields is a checked input. It stays JSON text, so that order and digits do too.
type fields jsontext.Value

// get returns the value at a path such as "a.b", or nil if it is absent or null.
func (f fields) get(path string) jsontext.Value {
	start, end := f.find(path)
	if value := jsontext.Value(f[start:end]); start < end && value.Kind() != 'n' {
		return value
	}
	return nil
}

// with replaces the value at a path that is there.
func (f fields) with(path string, value jsontext.Value) fields {
	start, end := f.find(path)
	return slices.Concat(f[:start], fields(value), f[end:])
}

// find gives an empty range for a path that is not there. A field's own name may hold dots.
func (f fields) find(path string) (start, end int) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(f), jsontext.AllowDuplicateNames(true))
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return 0, 0
	}
	for decoder.PeekKind() == '"' {
		token, _ := decoder.ReadToken()
		rest, isPrefix := strings.CutPrefix(path, token.String())
		value, _ := decoder.ReadValue()
		offset := int(decoder.InputOffset()) - len(value)
		if isPrefix && rest == "" {
			return offset, offset + len(value)
		}
		if isPrefix && rest[0] == '.' && start == end {
			start, end = fields(value).find(rest[1:])
			start, end = start+offset, end+offset
		}
	}
	return start, end
}

// mostValues is more arguments than a system takes.
const mostValues = 250_000

// elements splits a list that is to become arguments or paths.
func elements(field string, list jsontext.Value) ([]jsontext.Value, error) {
	decoder, values := jsontext.NewDecoder(bytes.NewBuffer(list)), []jsontext.Value{}
	for _, _ = decoder.ReadToken(); decoder.PeekKind() != ']'; {
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		if values = append(values, value.Clone()); len(values) > mostValues {
			return nil, tooManyValues(field)
		}
	}
	return values, nil
}

func tooManyValues(field string) error {
	return inField(field, run.Problemf(run.BadInput, "more than %d values cannot be arguments or paths", mostValues).
		Hintf("send fewer at a time, or pass them on standard input"))
}

// asText is how a program is given a value: text and bytes as they are, all else as JSON.
func asText(value jsontext.Value, as *shape.Shape) string {
	if value.Kind() != '"' {
		return string(value)
	}
	var raw []byte
	if as != nil && as.Resolve().Kind == shape.Bytes && json.Unmarshal(value, &raw) == nil {
		return string(raw)
	}
	raw, _ = jsontext.AppendUnquote(nil, value)
	return string(raw)
}

// shapeAt is the declared type of the field at a path, or nil.
func shapeAt(record *shape.Shape, path string) *shape.Shape {
	if record == nil {
		return nil
	}
	if field := record.Resolve().Field(path); field != nil {
		return field.Shape
	}
	if name, rest, nested := strings.Cut(path, "."); nested {
		return shapeAt(shapeAt(record, name), rest)
	}
	return nil
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// line is the input as a resident program gets it.
func (f fields) line() []byte {
	if f == nil {
		return []byte("{}\n")
	}
	line := jsontext.Value(bytes.Clone(f))
	if bytes.ContainsAny(line, "\r\n") {
		_ = line.Compact() // It has been checked.
	}
	return append(line, '\n')
}
