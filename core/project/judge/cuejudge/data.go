package cuejudge

import (
	"bytes"
	"fmt"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/schemas/shape"
)

// dataFile is the file name in the positions of the value being judged.
const dataFile = "<data>"

var anything = &shape.Shape{Kind: shape.Any}

// appendCUE writes JSON as CUE, which has bytes and two kinds of number.
func appendCUE(out []byte, s *shape.Shape, value jsontext.Value) []byte {
	s = optionFor(s, value)
	switch value.Kind() {
	case '{':
		out = append(out, '{')
		for name, field := range shape.Entries(value) {
			out = append(literal.String.Append(out, name), ':')
			out = append(appendCUE(out, memberOf(s, name), field), ',', '\n')
		}
		return append(out, '}')
	case '[':
		out = append(out, '[')
		index := 0
		for _, element := range shape.Entries(value) {
			out = append(appendCUE(out, elementOf(s, index), element), ',')
			index++
		}
		return append(out, ']')
	case '"':
		var decoded []byte
		if s.Kind == shape.Bytes && json.Unmarshal(value, &decoded) == nil {
			return literal.Bytes.Append(out, string(decoded))
		}
		decoded, _ = jsontext.AppendUnquote(nil, value)
		return literal.String.Append(out, string(decoded))
	case '0':
		// CUE reads a number beyond its range as another number, and says nothing.
		if _, exponent, _ := bytes.Cut(bytes.ToLower(value), []byte("e")); len(bytes.TrimLeft(exponent, "+-0")) > 4 || len(value) > 10_000 {
			return append(out, `error("the number is beyond the range that CUE can check")`...)
		}
		if digits, whole := shape.Integer(value); whole && s.Kind == shape.Int && s.Enum == nil {
			return append(out, digits...)
		} else if whole {
			return fmt.Appendf(out, "*%s | %[1]s.0", digits)
		}
	}
	return append(out, value...)
}

// isWholeNumber recognises the *3 | 3.0 of appendCUE, which is no default.
func isWholeNumber(v cue.Value) bool {
	options := alternatives(v)
	return len(options) == 2 && options[0].Kind() == cue.IntKind && options[1].Kind() == cue.FloatKind &&
		fmt.Sprint(options[0])+".0" == fmt.Sprint(options[1])
}

func fromDataAlone(source ast.Node) bool {
	_, single := source.(*ast.Field)
	return single && source.Pos().Filename() == dataFile
}

// optionFor is the alternative that the tree takes for a value.
func optionFor(s *shape.Shape, value jsontext.Value) *shape.Shape {
	options := s.Alternatives()
	for _, option := range options {
		if len(options) == 1 || option.Accepts(value) {
			return option
		}
	}
	return anything
}

func memberOf(s *shape.Shape, name string) *shape.Shape {
	if member := s.Member(name); member != nil {
		return member
	}
	return anything
}

func elementOf(s *shape.Shape, index int) *shape.Shape {
	if element := s.Element(index); element != nil {
		return element
	}
	return anything
}
