// Package syntax reads and formats .ael source.
//
// [Parse] accepts any bytes, and gives a tree and every fault that it found.
// It knows nothing of types, grants or which other languages exist.
package syntax

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ael-lang/ael/schemas/run"
)

// A Pos is an offset in a [Source].
type Pos int32

// A Source is the text of one file, with LF for each line ending.
type Source struct {
	// Path is from the project's folder, with forward slashes.
	Path string
	Text string
	// lines holds where each line starts.
	lines []Pos
}

// NewSource indexes a file's text.
func NewSource(path, text string) *Source {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	source := &Source{Path: path, Text: text, lines: []Pos{0}}
	for i := range len(text) {
		if text[i] == '\n' {
			source.lines = append(source.lines, Pos(i+1))
		}
	}
	return source
}

// Line counts from 1.
func (s *Source) Line(pos Pos) int {
	line, _ := slices.BinarySearch(s.lines, pos+1)
	return line
}

// Position is "file:line:column", with the column in characters.
func (s *Source) Position(pos Pos) string {
	line := s.Line(pos)
	return fmt.Sprintf("%s:%d:%d", s.Path, line, utf8.RuneCountInString(s.Text[s.lines[line-1]:pos])+1)
}

// Place points a problem at pos, unless it has a place already, and returns it.
func (s *Source) Place(pos Pos, problem *run.Problem) *run.Problem {
	if problem.Position == "" {
		problem.Position, problem.Excerpt = s.Position(pos), s.excerpt(pos)
	}
	return problem
}

// excerpt is the line at pos over a caret. A very long line is cut around pos.
func (s *Source) excerpt(pos Pos) string {
	const reach = 120
	before := s.Text[max(s.lines[s.Line(pos)-1], pos-reach):pos]
	after, _, _ := strings.Cut(s.Text[pos:min(len(s.Text), int(pos)+reach)], "\n")
	before, after = printable(before), printable(after)
	return before + after + "\n" + strings.Repeat(" ", utf8.RuneCountInString(before)) + "^"
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r == 0x7f {
			return ' '
		}
		return r
	}, strings.ReplaceAll(text, "\t", "    "))
}

// A Fault is something wrong at a place in a source.
type Fault struct {
	Source  *Source
	Pos     Pos
	Message string
	Hint    string
}

// Problem gives the fault its position and source line.
func (f Fault) Problem() *run.Problem {
	return f.Source.Place(f.Pos, &run.Problem{Message: f.Message, Hint: f.Hint})
}

// LineStart is the first character of a line that is not a space. For a line
// that the file does not have, it is otherwise.
func (s *Source) LineStart(line int, otherwise Pos) Pos {
	if line < 1 || line > len(s.lines) {
		return otherwise
	}
	return Pos(len(s.Text) - len(strings.TrimLeft(s.Text[s.lines[line-1]:], " \t")))
}
