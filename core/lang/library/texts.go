package library

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/ael-lang/ael/core/lang/value"
)

func texts() []Function {
	return []Function{
		{"len(s: text) -> int", length},
		{"len(data: bytes) -> int", length},
		{"bytes(s: text) -> bytes", func(_ *meter, a, _, _ val) val { return a }},
		{"text(data: bytes) -> text", func(_ *meter, a, _, _ val) val { return validText(a) }},
		{"contains(s: text, part: text) -> bool", test(strings.Contains)},
		{"starts_with(s: text, start: text) -> bool", test(strings.HasPrefix)},
		{"ends_with(s: text, end: text) -> bool", test(strings.HasSuffix)},
		{"index_of(s: text, part: text) -> int?", func(_ *meter, a, b, _ val) val { return found(strings.Index(a.Text(), b.Text())) }},
		{"slice(s: text, from: int, to: int) -> text", func(m *meter, a, b, c val) val { return validText(sliceBytes(m, a, b, c)) }},
		{"slice(data: bytes, from: int, to: int) -> bytes", sliceBytes},
		{"trim(s: text) -> text", func(m *meter, a, _, _ val) val { return m.Text(strings.TrimSpace(a.Text())) }},
		{"upper(s: text) -> text", recase(strings.ToUpper)},
		{"lower(s: text) -> text", recase(strings.ToLower)},
		{"replace(s: text, old: text, new: text) -> text", replace},
		{"repeat(s: text, count: int) -> text", repeatText},
		{"split(s: text, separator: text) -> list<text>", split},
		{"chars(s: text) -> list<text>", func(m *meter, a, _, _ val) val { return split(m, a, val{}, val{}) }},
		{"words(s: text) -> list<text>", func(m *meter, a, _, _ val) val { return pieces(m, a, strings.FieldsSeq) }},
		{"lines(s: text) -> list<text>", func(m *meter, a, _, _ val) val { return pieces(m, a, Lines) }},
		{"join(parts: list<text>, separator: text) -> text", join},
	}
}

func test(holds func(string, string) bool) func(*meter, val, val, val) val {
	return func(_ *meter, a, b, _ val) val { return value.Bool(holds(a.Text(), b.Text())) }
}

func recase(change func(string) string) func(*meter, val, val, val) val {
	return func(m *meter, a, _, _ val) val {
		m.Charge(a.Len())
		return value.Text(change(a.Text()))
	}
}

func validText(data val) val {
	if !utf8.ValidString(data.Text()) {
		value.Fail("the result is not UTF-8 text: it has a stray byte, or a character that was cut in two")
	}
	return data
}

func sliceBytes(m *meter, whole, from, to val) val {
	start, end := bounds(whole, from, to)
	return m.Text(whole.Text()[start:end])
}

func replace(m *meter, s, old, with val) val {
	m.Charge(s.Len() + value.Times(strings.Count(s.Text(), old.Text()), max(0, with.Len()-old.Len())))
	return value.Text(strings.ReplaceAll(s.Text(), old.Text(), with.Text()))
}

func repeatText(m *meter, s, count, _ val) val {
	m.Charge(value.Times(s.Len(), repetitions(count)))
	return value.Text(strings.Repeat(s.Text(), repetitions(count)))
}

func split(m *meter, s, separator, _ val) val {
	return m.Texts(strings.Count(s.Text(), separator.Text())+1, s.Len(), strings.SplitSeq(s.Text(), separator.Text()))
}

func pieces(m *meter, s val, cut func(string) iter.Seq[string]) val {
	count := 0
	for range cut(s.Text()) {
		count++
	}
	return m.Texts(count, s.Len(), cut(s.Text()))
}

// Lines yields each line without its LF or CRLF.
func Lines(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(s) {
			if !yield(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")) {
				return
			}
		}
	}
}

func join(m *meter, parts, separator, _ val) val {
	size := value.Times(parts.Len(), separator.Len())
	for _, part := range parts.Items() {
		size += part.Len()
	}
	m.Charge(size)
	joined := make([]byte, 0, size)
	for i, part := range parts.Items() {
		if i > 0 {
			joined = append(joined, separator.Text()...)
		}
		joined = append(joined, part.Text()...)
	}
	return value.TextOf(joined)
}
