package language_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

func TestScripts(t *testing.T) { rig.Scripts(t, "testdata") }

func runNode(t *testing.T, p *rig.Project, want run.Outcome, args ...string) *run.Envelope {
	t.Helper()
	result := p.Run(append([]string{"run", "--json"}, args...)...)
	var envelope run.Envelope
	if err := json.Unmarshal([]byte(result.Stdout), &envelope); err != nil || envelope.Outcome != want || result.Code != want.ExitCode() {
		t.Fatalf("ael run %q: want %s, got exit code %d:\n%s%s", args, want, result.Code, result.Stdout, result.Stderr)
	}
	return &envelope
}

func wantResult(t *testing.T, envelope *run.Envelope, want string) {
	t.Helper()
	if string(envelope.Result) != want {
		t.Errorf("got %s\nwant %s", envelope.Result, want)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in %q", part, text)
		}
	}
}
