package shape

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agext/levenshtein"
)

// A Mismatch says where and why a value does not fit its type.
type Mismatch struct {
	// Path is like "items[2].qty", and empty for the whole value.
	Path string `json:"path,omitempty"`
	// Message is whole: it starts with the path.
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
	// Line and Column count from 1 in the checked text. They are 0 if unknown.
	Line   int `json:"line,omitzero"`
	Column int `json:"column,omitzero"`
	// Syntax is set when the text could not be read as JSON at all.
	Syntax bool `json:"syntax,omitzero"`
}

// Mismatchf makes a Mismatch whose message starts with its path.
func Mismatchf(path, format string, args ...any) *Mismatch {
	message := fmt.Sprintf(format, args...)
	if path != "" {
		message = path + ": " + message
	}
	return &Mismatch{Path: path, Message: message}
}

func (m *Mismatch) Error() string { return m.Message }

// Hintf sets the next step, and returns m.
func (m *Mismatch) Hintf(format string, args ...any) *Mismatch {
	m.Hint = fmt.Sprintf(format, args...)
	return m
}

func (m *Mismatch) locate(data []byte, at int) {
	before := data[:at]
	m.Line = bytes.Count(before, []byte{'\n'}) + 1
	m.Column = utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
}

// A fault is a mismatch before it is put in words. Most are those of a union's
// options, and are never shown, so making one costs nothing.
type fault struct {
	why   reason
	shape *Shape
	at    int
	// index picks the shape's field, bound or pattern. For a repeated element it
	// is the first one's index, and for an undeclared field the record's offset.
	index int
}

type reason int

const (
	wrongKind reason = iota
	notListed
	outOfBounds
	offPattern
	notTime
	notBase64
	hugeExponent
	manyDefaults
	wrongLength
	repeated
	missingField
	undeclaredField
	noOption
)

func (c *checker) explain() *Mismatch {
	for c.fault.why == noOption && c.narrow() {
		continue
	}
	f, s := c.fault, c.fault.shape
	if f.why == undeclaredField {
		return c.explainUndeclared()
	}
	path, value := pathTo(c.data, f.at), valueAt(c.data, f.at)
	got, wanted := shorten(value), "want "+s.brief()
	switch f.why {
	case missingField:
		field := s.Fields[f.index]
		return Mismatchf(Join(path, field.Name), "required field is missing").Hintf("add %s: %s", quote(field.Name), field.Shape.brief())
	case outOfBounds:
		return Mismatchf(path, "%s is not %s", got, s.Bounds[f.index]).Hintf("%s", wanted)
	case offPattern:
		if pattern := s.Patterns[f.index]; pattern.Not {
			return Mismatchf(path, "%s must not match %s", got, quote(pattern.Text)).Hintf("%s", wanted)
		}
		return Mismatchf(path, "%s does not match %s", got, quote(s.Patterns[f.index].Text)).Hintf("%s", wanted)
	case notTime:
		return Mismatchf(path, "%s is not a date and time", got).Hintf(`write it like "2030-01-31T09:30:00Z"`)
	case notBase64:
		return Mismatchf(path, "want bytes, got %s", got).Hintf("in JSON, bytes are text in standard base64, with padding")
	case hugeExponent:
		return Mismatchf(path, "%s has too large an exponent for an int", got).Hintf("write out its digits")
	case manyDefaults:
		return Mismatchf(path, "by here, defaults have added more than %d MiB to the input", c.mostFilled()>>20).Hintf("send fewer records at a time")
	case wrongLength:
		return Mismatchf(path, "want %s, got %d", s.lengthInWords(), lengthOf(value)).Hintf("%s", wanted)
	case repeated:
		return Mismatchf(path, "%s repeats element %d", got, f.index).Hintf("give each value once")
	case wrongKind:
		return Mismatchf(path, "want %s, got %s", s.kindInWords(), got).Hintf("%s", kindHint(s, value))
	}
	mismatch := Mismatchf(path, "%s, got %s", wanted, got).Hintf("give one of those")
	if value[0] == '"' {
		if near := Nearest(strings.TrimSpace(string(unquote(value))), s.listedTexts()); near != "" {
			mismatch.Hint = fmt.Sprintf("did you mean %s?", quote(near))
		}
	}
	return mismatch
}

func (c *checker) explainUndeclared() *Mismatch {
	name := string(unquote(valueAt(c.data, c.fault.at)))
	return c.fault.shape.undeclared(pathTo(c.data, c.fault.index), name)
}

// undeclared is the mismatch of a field that the record at path does not have.
func (s *Shape) undeclared(path, name string) *Mismatch {
	mismatch := Mismatchf(Join(path, name), "no such field")
	var names []string
	for _, option := range s.Alternatives() {
		for _, field := range option.Fields {
			names = append(names, field.Name)
		}
	}
	if near := Nearest(name, names); near != "" {
		return mismatch.Hintf("did you mean %s?", quote(near))
	}
	for _, pattern := range s.Resolve().PatternFields {
		names = append(names, "["+pattern.Key.brief()+"]")
	}
	if len(names) == 0 {
		return mismatch.Hintf("leave it out: this record has no fields")
	}
	return mismatch.Hintf("leave it out; the fields are %s", strings.Join(names, ", "))
}

func kindHint(s *Shape, value []byte) string {
	switch kind := kindAt(value[0]); {
	case kind == Text && !s.takes(Text):
		if inner, err := compact(unquote(value)); err == nil && s.Accepts(inner) {
			return "leave out the quotes: " + shorten(inner)
		}
	case kind == Number || kind == Bool:
		if quoted := quote(string(value)); s.Accepts(quoted) {
			return "put it in quotes: " + shorten(quoted)
		}
	}
	if s.takes(List) && s.Accepts([]byte("["+string(value)+"]")) {
		return "put it in a list: [" + shorten(value) + "]"
	}
	if value[0] == 'n' {
		return "null is not the same as absent: leave an optional field out, or give a value of the type " + s.brief()
	}
	return "give a value of the type " + s.brief()
}

func (s *Shape) listedTexts() (texts []string) {
	for _, option := range s.Alternatives() {
		for _, value := range option.Enum {
			if option.Kind == Text {
				texts = append(texts, string(unquote(value)))
			}
		}
	}
	return texts
}

func lengthOf(value []byte) (length int) {
	if value[0] == '"' {
		return utf8.RuneCount(unquote(value))
	}
	for range entries(value, 0) {
		length++
	}
	return length
}

// pathTo names the value that starts at target, in one pass over what precedes it.
func pathTo(data []byte, target int) string {
	type step struct {
		name  []byte
		index int
	}
	var steps []step
	for at := 0; at < target; at++ {
		switch data[at] {
		case '"':
			end := stringEnd(data, at)
			if data[end] == ':' {
				steps[len(steps)-1].name = data[at:end]
			}
			at = end - 1
		case '[', '{':
			steps = append(steps, step{})
		case ']', '}':
			steps = steps[:len(steps)-1]
		case ',':
			steps[len(steps)-1].index++
		}
	}
	path := ""
	for _, step := range steps {
		if step.name != nil {
			path = Join(path, string(unquote(step.name)))
		} else {
			path = Index(path, step.index)
		}
	}
	return path
}

// Join adds a field to a path. A name that is not a plain word is quoted.
func Join(path, name string) string {
	if name = label(shorten([]byte(name))); path == "" {
		return name
	}
	return path + "." + name
}

// Index adds a list's element to a path.
func Index(path string, index int) string { return path + "[" + strconv.Itoa(index) + "]" }

func label(name string) string {
	odd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }
	if name == "" || strings.ContainsFunc(name, odd) {
		return string(quote(name))
	}
	return name
}

// shorten cuts a value down to what a message can show.
func shorten(value []byte) string {
	end := 80
	if len(value) <= end {
		return string(value)
	}
	for end > 0 && !utf8.RuneStart(value[end]) {
		end--
	}
	return string(value[:end]) + "…"
}

// Nearest returns the name that was most likely meant, or "" if none is near.
func Nearest(given string, names []string) string {
	best, bestDistance := "", max(2, len(given)/3)+1
	for _, name := range names {
		if len(given) > 2*len(name)+2 {
			continue
		}
		distance := levenshtein.Distance(strings.ToLower(given), strings.ToLower(name), nil)
		if distance < bestDistance && distance < len(name) {
			best, bestDistance = name, distance
		}
	}
	return best
}
