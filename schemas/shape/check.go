package shape

import (
	"bytes"
)

// CheckInput returns the input as the program gets it: one line of JSON, with
// defaults filled in and ints written as plain digits. Fields that the type
// does not declare are refused. No data at all stands for an empty record.
//
// The error is a *[Mismatch]. The line shares data's memory if nothing changed.
// Checks that need CUE are not made: see [Shape.NeedsCUE].
func (s *Shape) CheckInput(data []byte) ([]byte, error) {
	if len(data) == 0 && s.Resolve().Kind == Record {
		data = []byte("{}")
	}
	return s.check(data, true)
}

// CheckResult is like [Shape.CheckInput], but fills nothing in, and refuses
// undeclared fields only where CUE would.
func (s *Shape) CheckResult(data []byte) ([]byte, error) { return s.check(data, false) }

// Accepts reports whether value, which is valid and compact JSON, fits as a result.
func (s *Shape) Accepts(value []byte) bool {
	c := checker{data: value, trials: 1}
	return c.value(s, 0) != failed
}

func (s *Shape) check(data []byte, input bool) ([]byte, error) {
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	line, err := compact(data)
	if err != nil {
		return nil, err
	}
	c := checker{data: line, input: input}
	if c.value(s, 0) == failed {
		mismatch := c.explain()
		mismatch.locate(data, originalOffset(data, c.fault.at))
		return nil, mismatch
	}
	if c.edited == nil {
		return line, nil
	}
	return append(c.edited, line[c.copied:]...), nil
}

const byteOrderMark = "\xef\xbb\xbf"

// A checker walks valid, compact JSON beside its type. Its methods take the
// offset of a value and return the offset after it, or failed.
type checker struct {
	data  []byte
	input bool
	fault fault

	// edited is the new text of data[:copied], once something has changed.
	edited []byte
	copied int
	// zeros counts those that exponents have added.
	zeros int64

	// trials counts the unions around the value that are still trying their
	// options. Until they have chosen, edits are only counted.
	trials, editsPutOff int
	choices             map[place]choice
}

const failed = -1

func (c *checker) fail(why reason, s *Shape, at, index int) int {
	c.fault = fault{why: why, shape: s, at: at, index: index}
	return failed
}

// replace puts text in the place of data[from:to].
func (c *checker) replace(from, to int, text []byte) {
	if c.edited == nil {
		c.edited = make([]byte, 0, len(c.data)+len(c.data)/8+len(text))
	}
	c.edited = append(append(c.edited, c.data[c.copied:from]...), text...)
	c.copied = to
}

// mayEdit is false during a trial, and notes that the value must be walked again.
func (c *checker) mayEdit() bool {
	if c.trials > 0 {
		c.editsPutOff++
	}
	return c.trials == 0
}

func (c *checker) value(s *Shape, at int) int {
	switch first := c.data[at]; {
	case s.Kind == Text && first == '"':
		return c.text(s, at)
	case (s.Kind == Int || s.Kind == Number) && (first-'0' <= 9 || first == '-'):
		return c.number(s, at)
	case s.Kind == Record && first == '{':
		return c.record(s, at)
	case s.Kind == List && first == '[':
		return c.list(s, at)
	case s.Kind == Bytes && first == '"':
		return c.bytes(s, at)
	case s.Kind == Bool && (first == 't' || first == 'f'):
		return c.boolean(s, at)
	case s.Kind == Union:
		return c.union(s, at)
	case s.Kind == Any, s.Kind == Null && first == 'n':
		return valueEnd(c.data, at)
	case s.target != nil:
		return c.value(s.target, at)
	}
	return c.fail(wrongKind, s, at, 0)
}

func (c *checker) list(s *Shape, start int) int {
	at, count := start+1, 0
	for ; c.data[at] != ']'; count++ {
		if s.MaxLength != nil && count == *s.MaxLength {
			return c.fail(wrongLength, s, start, 0)
		}
		if count > 0 {
			at++
		}
		if at = c.value(s.Element(count), at); at == failed {
			return failed
		}
	}
	if count < max(s.MinLength, len(s.Prefix)) {
		return c.fail(wrongLength, s, start, 0)
	}
	if s.Unique && !c.unique(s, start) {
		return failed
	}
	return at + 1
}

func (c *checker) unique(s *Shape, start int) bool {
	seen := map[string]int{}
	var key []byte
	for _, at := range entries(c.data, start) {
		key, _ = appendCanonical(key[:0], c.data, at)
		if first, ok := seen[string(key)]; ok {
			c.fail(repeated, s, at, first)
			return false
		}
		seen[string(key)] = len(seen)
	}
	return true
}

func (c *checker) record(s *Shape, start int) int {
	var few [2]uint64
	given := few[:]
	if len(s.Fields) > 64*len(few) {
		given = make([]uint64, len(s.Fields)/64+1)
	}
	at, count, declared, next := start+1, 0, 0, 0
	for ; c.data[at] != '}'; count++ {
		if count > 0 {
			at++
		}
		nameEnd := stringEnd(c.data, at)
		if index := s.fieldIndex(c.data[at:nameEnd], next); index < 0 {
			at = c.undeclared(s, at, nameEnd, start)
		} else {
			given[index/64] |= 1 << (index % 64)
			declared, next = declared+1, index+1
			at = c.field(&s.Fields[index], nameEnd+1)
		}
		if at == failed {
			return failed
		}
	}
	for i := 0; declared < len(s.Fields) && i < len(s.Fields); i++ {
		switch field := &s.Fields[i]; {
		case given[i/64]&(1<<(i%64)) != 0:
		case field.Required():
			return c.fail(missingField, s, start, i)
		case field.Default != nil:
			if c.fillDefault(field, at, count == 0); len(c.edited)-c.copied > c.mostFilled() {
				return c.fail(manyDefaults, s, start, i)
			}
			count++
		}
	}
	if !s.allowsLength(count) {
		return c.fail(wrongLength, s, start, 0)
	}
	return at + 1
}

// fieldIndex looks first at the field that follows the last one met, since
// most programs print fields in the order declared.
func (s *Shape) fieldIndex(quoted []byte, likely int) int {
	name := unquote(quoted)
	for i := range s.Fields {
		if i += likely; i >= len(s.Fields) {
			i -= len(s.Fields)
		}
		if s.Fields[i].Name == string(name) {
			return i
		}
	}
	return -1
}

func (c *checker) field(field *Field, at int) int {
	if field.Conditional && !c.input {
		return valueEnd(c.data, at)
	}
	return c.value(field.Shape, at)
}

func (c *checker) undeclared(s *Shape, nameAt, nameEnd, recordAt int) int {
	own := s.Rest
	for _, pattern := range s.PatternFields {
		if c.value(pattern.Key, nameAt) == failed {
			continue
		}
		if own != s.Rest && c.try(own, nameEnd+1) == failed {
			return failed
		}
		own = pattern.Shape
	}
	switch {
	case own != nil:
		return c.value(own, nameEnd+1)
	case s.Open && !c.input:
		return valueEnd(c.data, nameEnd+1)
	}
	return c.fail(undeclaredField, s, nameAt, recordAt)
}

// mostFilled is how much defaults may add, since "{}" can stand for any amount.
func (c *checker) mostFilled() int { return max(64<<20, 2*len(c.data)) }

func (c *checker) fillDefault(field *Field, at int, first bool) {
	if !c.input || !c.mayEdit() {
		return
	}
	if !first {
		c.replace(at, at, []byte{','})
	}
	c.replace(at, at, append(quote(field.Name), ':'))
	c.replace(at, at, field.Default)
}

func (s *Shape) allowsLength(length int) bool {
	return length >= s.MinLength && (s.MaxLength == nil || length <= *s.MaxLength)
}
