// Package calls tests what one local call promises, on the built binaries.
package calls

import (
	"strings"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

func TestScripts(t *testing.T) { rig.Scripts(t, "testdata") }

// shell makes a project whose calls are shell commands unless they name another pack.
func shell(t *testing.T, calls string, packs ...string) *rig.Project {
	t.Helper()
	t.Parallel()
	declaration := "_sh: {pack: \"execution/shell\", shell: \"sh\"}\n" + calls
	return rig.New(t, map[string]string{"ael.cue": declaration}, append(packs, "execution/shell")...)
}

func wantResult(t *testing.T, envelope *run.Envelope, want string) {
	t.Helper()
	if string(envelope.Result) != want {
		t.Errorf("the result is %.300s, want %s", envelope.Result, want)
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %.2000q", part, text)
		}
	}
}
