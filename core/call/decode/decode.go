// Package decode turns what a program printed into JSON, to be checked against
// the result's type. It judges only the format.
package decode

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// A Value is decoded output, which remembers where its parts were printed.
type Value struct {
	JSON []byte
	// unit is "line" or "row".
	unit string
	// skipped counts, from each of these elements of a list on, the lines that
	// gave no element. It has few entries, however long the list is.
	skipped []gap
	length  int
}

type gap struct{ index, lines int }

func (v *Value) numberOf(index int) int {
	for _, g := range slices.Backward(v.skipped) {
		if g.index <= index {
			return index + 1 + g.lines
		}
	}
	return index + 1
}

// Output decodes output in one of the formats of a call's decode field. The limit is the call's on output.
func Output(format string, output []byte, result *shape.Shape, limit run.Size) (*Value, error) {
	switch format {
	case "json":
		return &Value{JSON: home.TextBytes(output)}, nil
	case "jsonl", "lines":
		return byLine(format, home.TextBytes(output), result.Resolve().Items)
	case "csv":
		return table(home.TextBytes(output), result.Resolve().Items, max(64<<20, 4*limit))
	case "text":
		return text(output, result)
	case "bytes":
		return &Value{JSON: append(base64.StdEncoding.AppendEncode([]byte{'"'}, output), '"')}, nil
	case "none":
		return &Value{JSON: []byte("null")}, nil
	}
	return nil, fmt.Errorf("there is no format named %q", format)
}

// Untyped is the result of a call that declares none.
func Untyped(format string) *shape.Shape {
	text, anything := &shape.Shape{Kind: shape.Text}, &shape.Shape{Kind: shape.Any}
	switch format {
	case "text":
		return text
	case "bytes":
		return &shape.Shape{Kind: shape.Bytes}
	case "none":
		return &shape.Shape{Kind: shape.Null}
	case "lines":
		return &shape.Shape{Kind: shape.List, Items: text}
	case "jsonl":
		return &shape.Shape{Kind: shape.List, Items: anything}
	case "csv":
		return &shape.Shape{Kind: shape.List, Items: &shape.Shape{Kind: shape.Record, Rest: text}}
	}
	return anything
}

// Where names the place in the output that a path such as "[3].qty" came from, or is "".
func (v *Value) Where(path string) string {
	parts := regexp.MustCompile(`^\[(\d+)\]\.?(.*)`).FindStringSubmatch(path)
	if parts == nil {
		return ""
	}
	index, err := strconv.Atoi(parts[1])
	if err != nil || index >= v.length {
		return ""
	}
	if v.unit == "row" && parts[2] != "" {
		return fmt.Sprintf("row %d, column %s", v.numberOf(index), parts[2])
	}
	return fmt.Sprintf("%s %d", v.unit, v.numberOf(index))
}

func newList(unit string, size int) *Value {
	return &Value{JSON: append(make([]byte, 0, size+2), '['), unit: unit}
}

// startElement is followed by appending the element to v.JSON.
func (v *Value) startElement(number int) {
	if v.length > 0 {
		v.JSON = append(v.JSON, ',')
	}
	if v.numberOf(v.length) != number {
		v.skipped = append(v.skipped, gap{v.length, number - v.length - 1})
	}
	v.length++
}

func (v *Value) endList() *Value {
	v.JSON = append(v.JSON, ']')
	return v
}

func text(output []byte, result *shape.Shape) (*Value, error) {
	if err := validText(output); err != nil {
		return nil, err
	}
	return &Value{JSON: typed(nil, string(output), result)}, nil
}

func validText(output []byte) error {
	if utf8.Valid(output) {
		return nil
	}
	offset := 0
	for {
		r, size := utf8.DecodeRune(output[offset:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		offset += size
	}
	return run.Problemf(run.BadOutput, "line %d: the byte 0x%02X is not UTF-8", 1+bytes.Count(output[:offset], []byte{'\n'}), output[offset]).
		Hintf(`have the program print UTF-8, or declare decode: "bytes"`)
}

// typed appends text as a value of that type. What does not fit stays text,
// so that the check of the whole result says what is wrong, and where.
func typed(to []byte, text string, as *shape.Shape) []byte {
	if as != nil && as.Resolve().Kind != shape.Text {
		if value, err := as.FromText(strings.TrimSpace(text)); err == nil && value.Kind() != '"' {
			return append(to, value...)
		}
	}
	to, _ = jsontext.AppendQuote(to, text) // The text was found valid before.
	return to
}
