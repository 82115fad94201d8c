package shape

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

func (c *checker) text(s *Shape, at int) int {
	end := stringEnd(c.data, at)
	counted := s.MinLength > 0 || s.MaxLength != nil
	if s.Enum == nil && s.Bounds == nil && s.Patterns == nil && !s.Time && !counted {
		return end
	}
	text := unquote(c.data[at:end])
	compare := func(other jsontext.Value) int { return bytes.Compare(text, unquote(other)) }
	if !c.compared(s, at, compare) {
		return failed
	}
	if counted && !s.allowsLength(utf8.RuneCount(text)) {
		return c.fail(wrongLength, s, at, 0)
	}
	for i, pattern := range s.Patterns {
		if !pattern.holds(text) {
			return c.fail(offPattern, s, at, i)
		}
	}
	if s.Time {
		if _, err := time.Parse(time.RFC3339Nano, string(text)); err != nil {
			return c.fail(notTime, s, at, 0)
		}
	}
	return end
}

func (c *checker) bytes(s *Shape, at int) int {
	end := stringEnd(c.data, at)
	text := unquote(c.data[at:end])
	// Pieces keep the memory small. Only the last may be padded.
	var decoded [768]byte
	for piece := range slices.Chunk(text, 1024) {
		if _, err := base64.StdEncoding.Decode(decoded[:], piece); err != nil {
			return c.fail(notBase64, s, at, 0)
		}
	}
	if padding := bytes.IndexByte(text, '='); padding >= 0 && padding < len(text)-2 || bytes.ContainsAny(text, "\r\n") {
		return c.fail(notBase64, s, at, 0)
	}
	return end
}

func (c *checker) boolean(s *Shape, at int) int {
	if len(s.Enum) == 1 && s.Enum[0][0] != c.data[at] {
		return c.fail(notListed, s, at, 0)
	}
	if c.data[at] == 't' {
		return at + len("true")
	}
	return at + len("false")
}

func (c *checker) number(s *Shape, at int) int {
	end, plain := at+1, true
	for ; end < len(c.data); end++ {
		if b := c.data[end]; b-'0' > 9 {
			if b == ',' || b == '}' || b == ']' {
				break
			}
			plain = false
		}
	}
	rewrite := s.Kind == Int && (!plain || string(c.data[at:end]) == "-0")
	if s.Enum == nil && s.Bounds == nil && !rewrite {
		return end
	}
	// What does not pass here is judged again below, exactly.
	if plain && c.data[at] != '-' && s.Enum == nil && countWithin(c.data[at:end], s.Bounds) {
		return end
	}
	number := parseDecimal(c.data[at:end])
	if rewrite && number.zeros() < 0 {
		return c.fail(wrongKind, s, at, 0)
	}
	compare := func(other jsontext.Value) int {
		limit := parseDecimal(other)
		return number.compare(&limit)
	}
	if !c.compared(s, at, compare) || rewrite && !c.writeOut(s, &number, at, end) {
		return failed
	}
	return end
}

// countWithin holds if a number of digits alone is within bounds that are so too. The longer of two such is the greater.
func countWithin(digits []byte, bounds []Bound) bool {
	for _, bound := range bounds {
		_, rest := cutDigits(bound.Value)
		if len(rest) > 0 || !bound.allows(cmp.Or(cmp.Compare(len(digits), len(bound.Value)), bytes.Compare(digits, bound.Value))) {
			return false
		}
	}
	return true
}

// writeOut turns 3.0 into 3, and 1e3 into 1000, unless that makes the data much larger.
func (c *checker) writeOut(s *Shape, number *decimal, at, end int) bool {
	added := number.zeros() - int64(end-at)
	if added > maxZeros || c.zeros > int64(1<<20+4*len(c.data)) {
		c.fail(hugeExponent, s, at, 0)
		return false
	}
	if c.mayEdit() {
		c.zeros += max(added, 0)
		c.replace(at, end, number.integer())
	}
	return true
}

// compared checks the constants and bounds. compare orders the value against one of them.
func (c *checker) compared(s *Shape, at int, compare func(jsontext.Value) int) bool {
	if s.Enum != nil && !slices.ContainsFunc(s.Enum, func(listed jsontext.Value) bool { return compare(listed) == 0 }) {
		c.fail(notListed, s, at, 0)
		return false
	}
	for i, bound := range s.Bounds {
		if !bound.allows(compare(bound.Value)) {
			c.fail(outOfBounds, s, at, i)
			return false
		}
	}
	return true
}

func (b Bound) allows(order int) bool {
	switch b.Op {
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	case "!=":
		return order != 0
	}
	return false
}
