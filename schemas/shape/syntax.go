package shape

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is how deep lists and records may be nested in an input or a result.
const MaxDepth = 256

const whitespace = " \t\r\n"

// compact returns data as one line of valid JSON, which is part of data itself
// unless there was space to take out.
func compact(data []byte) ([]byte, error) {
	valid := validity(data)
	line, tooDeep := squeeze(bytes.Trim(data, whitespace))
	isValid := valid()
	if tooDeep {
		return nil, syntaxFault(data, originalOffset(data, len(line)),
			fmt.Sprintf("nested more than %d levels deep", MaxDepth), "flatten the value")
	}
	if !isValid {
		return nil, explainSyntax(data)
	}
	return line, nil
}

// validity starts on large data at once, while its caller squeezes.
func validity(data jsontext.Value) func() bool {
	valid := sync.OnceValue(func() bool { return data.IsValid() })
	if len(data) > 128<<10 {
		go valid()
	}
	return valid
}

// squeeze drops the space outside strings. It stops where data gets too deep.
func squeeze(data []byte) (line []byte, tooDeep bool) {
	copied, depth := 0, 0
	for at := 0; at < len(data); at++ {
		switch data[at] {
		case '"':
			at = stringEnd(data, at) - 1
		case '[', '{':
			if depth++; depth > MaxDepth {
				return append(line, data[copied:at]...), true
			}
		case ']', '}':
			depth--
		case ' ', '\t', '\r', '\n':
			if line == nil {
				line = make([]byte, 0, len(data))
			}
			if at > copied {
				line = append(line, data[copied:at]...)
			}
			copied = at + 1
		}
	}
	if line == nil {
		return data[:len(data):len(data)], false
	}
	return append(line, data[copied:]...), false
}

// originalOffset finds in data what is at that offset once data is squeezed.
func originalOffset(data []byte, offset int) int {
	at := 0
	for at < len(data) && (offset > 0 || isSpace(data[at])) {
		next := at + 1
		if data[at] == '"' {
			next = stringEnd(data, at)
		}
		if !isSpace(data[at]) {
			offset -= next - at
		}
		at = next
	}
	return at
}

func isSpace(b byte) bool { return strings.IndexByte(whitespace, b) >= 0 }

func explainSyntax(data []byte) *Mismatch {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
	_, err := decoder.ReadValue()
	if err == nil {
		rest := bytes.TrimLeft(data[decoder.InputOffset():], whitespace)
		return syntaxFault(data, len(data)-len(rest), "not JSON: more follows the value: "+string(quote(shorten(rest))),
			"give one JSON value and nothing else")
	}
	fault, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok || len(bytes.Trim(data, whitespace)) == 0 {
		return syntaxFault(data, 0, "not JSON: it is empty", "give one JSON value")
	}
	at := min(int(fault.ByteOffset), len(data))
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return syntaxFault(data, at, fmt.Sprintf("the field %s is given twice", quote(shorten([]byte(fault.JSONPointer.LastToken())))), "give each field once")
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return syntaxFault(data, at, "not JSON: it ends too early", "close each quote, bracket and brace")
	}
	cause := fault.Err.Error()
	// A word that starts as null, true or false does is faulted only where it parts from them.
	if strings.Contains(cause, " in literal ") {
		at = len(bytes.TrimRightFunc(data[:at], unicode.IsLetter))
		cause = "unquoted text"
	}
	if len(bytes.TrimLeft(data[:at], whitespace)) == 0 && utf8.Valid(data) {
		cause = "it starts with " + string(quote(shorten(data[at:])))
	}
	return syntaxFault(data, at, "not JSON: "+cause, syntaxHint(data, at))
}

func syntaxHint(data []byte, at int) string {
	startsWith := func(words ...string) bool {
		for _, word := range words {
			if bytes.HasPrefix(data[at:], []byte(word)) {
				return true
			}
		}
		return false
	}
	switch {
	case !utf8.Valid(data):
		return "write the text as UTF-8"
	case startsWith("NaN", "Infinity"):
		return "JSON has no NaN or Infinity: use null or a number"
	case startsWith("True", "False", "None"):
		return "JSON spells these true, false and null"
	case startsWith("'", "“", "”"):
		return `JSON puts text and field names in plain double quotes: {"name": "text"}`
	case startsWith("```"):
		return "leave out the Markdown fence around the JSON"
	case startsWith("//", "/*", "#"):
		return "JSON has no comments"
	case startsWith(",", "]", "}"):
		return "look for a comma too many, or a value left out"
	case startsWith(`\`):
		return `write a backslash in text as \\`
	case len(bytes.TrimLeft(data[:at], whitespace)) == 0:
		return `JSON is wanted, such as {"name": "text"}`
	}
	return "the JSON here reads " + string(quote(shorten(data[at:])))
}

func syntaxFault(data []byte, at int, message, hint string) *Mismatch {
	mismatch := &Mismatch{Hint: hint, Syntax: true}
	mismatch.locate(data, at)
	mismatch.Message = fmt.Sprintf("%s (line %d, column %d)", message, mismatch.Line, mismatch.Column)
	return mismatch
}
