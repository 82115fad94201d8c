package syntax

import "strings"

const indentation = "    "

// Format lays out a file that parsed without faults. It keeps the tokens, the
// comments and the author's line breaks, and decides the space between them.
// Text in another language is left as it is.
func Format(file *File) string {
	f := &formatter{}
	f.out.WriteString(file.Shared)
	previous := token{pos: Pos(len(file.Shared))}
	for _, t := range file.tokens {
		breaks := f.comments(file.Source.Text[previous.end():t.pos], previous)
		if t.kind == endToken {
			break
		}
		f.token(previous, t, breaks)
		previous = t
	}
	if f.started {
		f.out.WriteByte('\n')
	}
	return f.out.String()
}

type formatter struct {
	out     strings.Builder
	started bool
	// indent is that of the line being written, and itemIndent that of its statement.
	indent, itemIndent int
	// open holds the indent that each open bracket returns to.
	open []int
	// justOpened drops an empty line after a bracket.
	justOpened bool
}

// comments writes those in a gap, and returns the line breaks after the last.
func (f *formatter) comments(gap string, previous token) (breaks int) {
	for line := range strings.Lines(gap) {
		if comment := strings.Trim(line, " \t\n"); comment != "" {
			if breaks == 0 && previous.text != "" {
				f.out.WriteString("  ")
			} else {
				f.newLine(breaks, f.inside())
			}
			f.out.WriteString(comment)
			f.started, breaks = true, 0
		}
		if strings.HasSuffix(line, "\n") {
			breaks++
		}
	}
	return breaks
}

func (f *formatter) inside() int {
	if len(f.open) == 0 {
		return 0
	}
	return f.open[len(f.open)-1] + 1
}

func (f *formatter) newLine(breaks, indent int) {
	if f.started {
		f.out.WriteByte('\n')
		if breaks > 1 && !f.justOpened {
			f.out.WriteByte('\n')
		}
	}
	f.out.WriteString(strings.Repeat(indentation, indent))
	f.indent, f.justOpened = indent, false
}

func (f *formatter) token(previous, t token, breaks int) {
	closes := t.text == ")" || t.text == "]" || t.text == "}"
	switch {
	case breaks == 0 && t.layout&startsLine == 0:
		if previous.layout&tightAfter == 0 && t.layout&tightBefore == 0 || previous.kind == numberToken && t.text == "." {
			f.out.WriteByte(' ')
		}
	case closes:
		f.newLine(1, f.inside()-1)
	case t.layout&startsItem != 0 || f.justOpened || previous.text == "," || opens(previous) || t.text == "else" || t.text == "{":
		f.newLine(breaks, f.inside())
	default:
		f.newLine(1, f.inside()+1)
	}
	if t.layout&startsItem != 0 {
		f.itemIndent = f.indent
	}
	f.out.WriteString(t.text)
	f.started, f.justOpened = true, opens(t)
	switch {
	case closes:
		f.open = f.open[:len(f.open)-1]
	case t.text == "{" && t.layout&tightAfter == 0: // A block, after a header that may have several lines.
		f.open = append(f.open, min(f.indent, f.itemIndent))
	case opens(t):
		f.open = append(f.open, f.indent)
	}
}

func opens(t token) bool { return t.text == "(" || t.text == "[" || t.text == "{" }
