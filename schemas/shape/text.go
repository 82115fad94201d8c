package shape

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// FromText reads one key=value value or CSV cell as a value of this type.
// Text stays text, bytes are those of the text, records and lists are JSON,
// and one element stands for a list of it. Bounds and patterns are left to
// the check of the whole value. The error is a *[Mismatch].
func (s *Shape) FromText(text string) (jsontext.Value, error) {
	value, mismatch := s.fromText("", text)
	if mismatch != nil {
		return nil, mismatch
	}
	return value, nil
}

func (s *Shape) fromText(path, text string) (jsontext.Value, *Mismatch) {
	s = s.Resolve()
	if !utf8.ValidString(text) && s.Kind != Bytes {
		return nil, Mismatchf(path, "the text is not valid UTF-8").Hintf("write it as UTF-8")
	}
	word := strings.ToLower(strings.TrimSpace(text))
	hint := "give a value of the type " + s.kindInWords()
	switch s.Kind {
	case Text:
		return quote(text), nil
	case Bytes:
		return quote(base64.StdEncoding.EncodeToString([]byte(text))), nil
	case Null:
		if word == "" || word == "null" {
			return jsontext.Value("null"), nil
		}
	case Bool:
		switch word {
		case "true", "yes", "1":
			return jsontext.Value("true"), nil
		case "false", "no", "0":
			return jsontext.Value("false"), nil
		}
		hint = "write true or false"
	case Int, Number:
		if number := tidyNumber(word); number.IsValid() && number.Kind() == '0' {
			return number, nil
		}
		hint = "write a number like 1200 or -0.5, with no unit and no separator of thousands"
	case Any:
		if value, err := compact([]byte(text)); err == nil {
			return value, nil
		}
		return quote(text), nil
	case Record:
		if value, err := compact([]byte(text)); err == nil {
			return value, nil
		}
		hint = "write it as JSON, of the type " + s.brief()
	case List:
		return s.listFromText(path, text)
	case Union:
		if value := s.unionFromText(text); value != nil {
			return value, nil
		}
	}
	return nil, Mismatchf(path, "want %s, got %s", s.kindInWords(), shorten(quote(text))).Hintf("%s", hint)
}

// tidyNumber turns +5, 007 and .5 into JSON.
func tidyNumber(word string) jsontext.Value {
	digits, sign := strings.TrimPrefix(word, "+"), ""
	if strings.HasPrefix(word, "-") {
		digits, sign = word[1:], "-"
	}
	for len(digits) > 1 && digits[0] == '0' && digits[1]-'0' <= 9 {
		digits = digits[1:]
	}
	if strings.HasPrefix(digits, ".") {
		digits = "0" + digits
	}
	if strings.HasPrefix(digits, "-") {
		return nil
	}
	return jsontext.Value(sign + digits)
}

func (s *Shape) listFromText(path, text string) (jsontext.Value, *Mismatch) {
	whole, err := compact([]byte(text))
	isList := err == nil && whole[0] == '['
	if isList && s.Accepts(whole) {
		return whole, nil
	}
	single, mismatch := s.listOf(path, []string{text})
	if isList && (mismatch != nil || !s.Accepts(single)) {
		return whole, nil
	}
	return single, mismatch
}

func (s *Shape) listOf(path string, texts []string) (jsontext.Value, *Mismatch) {
	elements := make([][]byte, len(texts))
	for i, text := range texts {
		element, mismatch := s.Element(i).fromText(Index(path, i), text)
		if mismatch != nil {
			return nil, mismatch
		}
		elements[i] = element
	}
	return slices.Concat([]byte("["), bytes.Join(elements, []byte(",")), []byte("]")), nil
}

// unionFromText prefers what is written exactly as JSON, so that for
// int | string, 7 is a number and 007 is text. Only null gives way to text.
func (s *Shape) unionFromText(text string) jsontext.Value {
	var readings []jsontext.Value
	if value, err := compact([]byte(text)); err == nil && value[0] != '"' && value[0] != 'n' && s.Accepts(value) {
		return value
	}
	options := s.Alternatives()
	if slices.ContainsFunc(options, func(option *Shape) bool { return option.Kind == Text && option.Accepts(quote(text)) }) {
		return quote(text)
	}
	for _, option := range options {
		if value, mismatch := option.fromText("", text); mismatch == nil {
			if option.Accepts(value) {
				return value
			}
			readings = append(readings, value)
		}
	}
	if readings == nil {
		return nil
	}
	// The check of the whole value will say what is wrong with it.
	return readings[0]
}
