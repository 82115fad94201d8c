package terminal

import (
	"strings"
	"testing"
)

func TestCursorJumpsFillInSpacesButDoNotMultiplyOutput(t *testing.T) {
	shown := newTranscript()
	shown.write([]byte("a\x1b[3Cb\n"))
	if string(shown.done) != "a   b\n" {
		t.Errorf("got %q", shown.done)
	}
	jumps := strings.Repeat("\x1b[1000Cx\n", 100_000)
	shown.write([]byte(jumps))
	if len(shown.done) > 2*len(jumps)+freeBlanks {
		t.Errorf("%d bytes became %d", len(jumps), len(shown.done))
	}
}
