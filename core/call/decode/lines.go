package decode

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

func byLine(format string, output []byte, items *shape.Shape) (*Value, error) {
	if err := validText(output); err != nil {
		return nil, err
	}
	// Elsewhere a carriage return is text like any other, as in a progress bar.
	if !bytes.Contains(output, []byte{'\n'}) {
		if err := validLineEnds(output, "line"); err != nil {
			return nil, err
		}
	}
	list, number := newList("line", len(output)), 0
	for line := range bytes.Lines(output) {
		number++
		element := Line(format, line, items)
		if element == nil {
			continue
		}
		if format == "jsonl" && !element.IsValid() {
			return nil, run.Problemf(run.BadOutput, "line %d is not one JSON value: %s", number, Excerpt(line)).
				Hintf("have the program log to standard error, or read its result with resultFile")
		}
		list.startElement(number)
		list.JSON = append(list.JSON, element...)
	}
	return list.endList(), nil
}

func validLineEnds(output []byte, unit string) error {
	if first, _, _ := bytes.Cut(output, []byte{'\n'}); bytes.ContainsRune(bytes.TrimRight(first, "\r"), '\r') {
		return run.Problemf(run.BadOutput, "%s 1: %[1]ss end in a carriage return alone", unit).Hintf("have the program end them in LF or CRLF")
	}
	return nil
}

// Line is the element that one line of "jsonl" or "lines" output stands for,
// unchecked. It is nil for a blank line, unless that is text like any other.
func Line(format string, line []byte, items *shape.Shape) jsontext.Value {
	line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte{'\n'}), []byte{'\r'})
	isText := format == "lines" && (items == nil || items.Resolve().Kind == shape.Text)
	switch {
	case !isText && len(bytes.TrimSpace(line)) == 0:
		return nil
	case format == "jsonl":
		return line
	}
	return typed(nil, string(line), items)
}

// LogLine returns a line that keeps output from being JSON, when all that
// follows such lines, or all that comes before them, is.
func LogLine(output []byte) (line []byte, found bool) {
	output = bytes.TrimSpace(output)
	first, rest, _ := bytes.Cut(output, []byte{'\n'})
	for tries := 0; len(rest) > 0 && tries < 1000; tries++ {
		if startsJSON(rest) && jsontext.Value(rest).IsValid() {
			return first, true
		}
		_, rest, _ = bytes.Cut(rest, []byte{'\n'})
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(output))
	if !startsJSON(output) || decoder.SkipValue() != nil {
		return nil, false
	}
	line, _, _ = bytes.Cut(bytes.TrimSpace(output[decoder.InputOffset():]), []byte{'\n'})
	return line, len(line) > 0
}

func startsJSON(text []byte) bool {
	return len(text) > 0 && strings.IndexByte(`{["-0123456789tfn`, text[0]) >= 0
}

// Excerpt quotes the start of a line for an error message.
func Excerpt(line []byte) string {
	const most = 120
	text := strings.ToValidUTF8(string(bytes.TrimSpace(line[:min(len(line), most)])), "")
	if len(line) > most {
		text += "…"
	}
	quoted, _ := jsontext.AppendQuote(nil, text)
	return string(quoted)
}
