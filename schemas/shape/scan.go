package shape

import (
	"bytes"
	"iter"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// These functions move about in JSON that is known to be valid and compact.
// Unlike a decoder they can go back, which a union needs.

// stringEnd returns the offset after the string that starts at start.
func stringEnd(data []byte, start int) int {
	at := start + 1
	// Most strings are short, and for them a loop is quicker than a search.
	for limit := min(len(data), at+24); at < limit && data[at] != '\\'; at++ {
		if data[at] == '"' {
			return at + 1
		}
	}
	for {
		found := bytes.IndexByte(data[at:], '"')
		if found < 0 {
			return len(data)
		}
		at += found + 1
		escapes := 0
		for data[at-2-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return at
		}
	}
}

// valueEnd returns the offset after the value that starts at at.
func valueEnd(data []byte, at int) int {
	if data[at] == '"' {
		return stringEnd(data, at)
	}
	for depth := 0; at < len(data); at++ {
		switch data[at] {
		case '"':
			at = stringEnd(data, at) - 1
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; depth < 0 {
				return at
			}
		case ',':
			if depth == 0 {
				return at
			}
		}
	}
	return at
}

func valueAt(data []byte, at int) []byte { return data[at:valueEnd(data, at)] }

// entries yields the name and the offset of each value in the list or record
// that starts at at. In a list the names are nil.
func entries(data []byte, at int) iter.Seq2[[]byte, int] {
	return func(yield func([]byte, int) bool) {
		if data[at+1] == ']' || data[at+1] == '}' {
			return
		}
		for next := at; next == at || data[next] == ','; next = valueEnd(data, next) {
			next++
			var name []byte
			if data[at] == '{' {
				end := stringEnd(data, next)
				name, next = unquote(data[next:end]), end+1
			}
			if !yield(name, next) {
				return
			}
		}
	}
}

// Entries yields the fields of a record, or the elements of a list with empty
// names. The value is one that a check returned, or a part of it.
func Entries(value []byte) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		for name, at := range entries(value, 0) {
			if !yield(string(name), valueAt(value, at)) {
				return
			}
		}
	}
}

func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // It is valid.
	return text
}

// quote replaces what is not UTF-8.
func quote(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text)
	return quoted
}

// kindAt names the kind of a JSON value by its first byte. Every number is a Number.
func kindAt(first byte) Kind {
	switch first {
	case '"':
		return Text
	case '{':
		return Record
	case '[':
		return List
	case 't', 'f':
		return Bool
	case 'n':
		return Null
	}
	return Number
}

// appendCanonical writes the value at at in a form that all equal values share,
// and returns where it ends.
func appendCanonical(out, data []byte, at int) ([]byte, int) {
	if data[at] == '[' || data[at] == '{' {
		return appendCanonicalEntries(out, data, at)
	}
	value := valueAt(data, at)
	switch kindAt(data[at]) {
	case Text:
		out, _ = jsontext.AppendQuote(out, unquote(value))
	case Number:
		d := parseDecimal(value)
		out = append(append(append(out, "-0+"[d.sign()+1]), d.head...), d.tail...)
		out = strconv.AppendInt(append(out, 'e'), d.point, 10)
	default:
		out = append(out, value...)
	}
	return out, at + len(value)
}

func appendCanonicalEntries(out, data []byte, at int) ([]byte, int) {
	opening := data[at]
	var parts [][]byte
	for at++; data[at] != ']' && data[at] != '}'; {
		if data[at] == ',' {
			at++
		}
		var part []byte
		if opening == '{' {
			part, at = appendCanonical(part, data, at)
			at++
		}
		part, at = appendCanonical(part, data, at)
		parts = append(parts, part)
	}
	if opening == '{' {
		slices.SortFunc(parts, bytes.Compare)
	}
	out = append(append(out, opening), bytes.Join(parts, []byte{','})...)
	return append(out, data[at]), at + 1
}
