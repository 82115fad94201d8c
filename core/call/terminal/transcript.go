package terminal

import (
	"slices"

	"github.com/charmbracelet/x/ansi"
)

// A transcript is what a terminal showed, as plain text.
//
// It follows only movement within a line. A screen emulator would also wrap
// long lines, and so put newlines into a result.
type transcript struct {
	parser *ansi.Parser
	// done holds the finished lines, each with its newline.
	done   []byte
	line   []rune
	cursor int
	// blanks is how many more spaces may be filled in where the cursor has jumped.
	blanks int
}

// maxJump bounds how far one escape code can move the cursor.
const maxJump = 1000

// A jump of a few bytes could fill in a thousand spaces, and so take the
// transcript far past the output limit. Beyond this allowance, each byte pays for one.
const freeBlanks = 1 << 20

func newTranscript() *transcript {
	t := &transcript{parser: ansi.NewParser(), blanks: freeBlanks}
	t.parser.SetHandler(ansi.Handler{Print: t.print, Execute: t.control, HandleCsi: t.escape})
	return t
}

func (t *transcript) write(data []byte) {
	t.blanks += len(data)
	for _, b := range data {
		t.parser.Advance(b)
	}
}

func (t *transcript) clear() { t.done, t.line, t.cursor = nil, t.line[:0], 0 }

func (t *transcript) print(r rune) {
	t.cursor = min(t.cursor, len(t.line)+min(maxJump, t.blanks))
	t.blanks -= max(0, t.cursor-len(t.line))
	for len(t.line) <= t.cursor {
		t.line = append(t.line, ' ')
	}
	t.line[t.cursor] = r
	t.cursor++
}

func (t *transcript) control(b byte) {
	switch b {
	case '\n':
		t.done = append(append(t.done, string(t.line)...), '\n')
		t.line, t.cursor = t.line[:0], 0
	case '\r':
		t.cursor = 0
	case '\b':
		t.cursor = max(0, t.cursor-1)
	case '\t':
		t.print('\t')
	}
}

func (t *transcript) escape(command ansi.Cmd, params ansi.Params) {
	if command.Prefix() != 0 || command.Intermediate() != 0 {
		return
	}
	first, _, _ := params.Param(0, 0)
	count, at := min(max(first, 1), maxJump), min(t.cursor, len(t.line))
	switch command.Final() {
	case 'C':
		t.cursor += count
	case 'D':
		t.cursor = max(0, t.cursor-count)
	case 'G':
		t.cursor = count - 1
	case 'P':
		t.line = slices.Delete(t.line, at, min(at+count, len(t.line)))
	case 'K', 'J':
		if first == 0 {
			t.line = t.line[:at]
		} else {
			t.line = t.line[:0]
		}
	}
}
