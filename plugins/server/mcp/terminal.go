package main

import (
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/ael-lang/ael/schemas/run"
)

var terminalWindow = run.Window{Rows: 50, Columns: 200, Plain: true}

const (
	// lull is the silence that stands for a prompt where none is awaited.
	lull = 300 * time.Millisecond
	// mostOfScreen bounds the output that is shown ahead of an answer.
	mostOfScreen = 32 << 10
)

// A terminal holds what a live session has shown since a tool last looked.
type terminal struct {
	controls chan run.Control
	prompts  bool
	// turn is held by the request that is using the session.
	turn chan struct{}

	mu sync.Mutex
	// awaited counts the prompts that are yet to come.
	awaited int
	answers []string
	// raw is what came after the last answer, and cut counts what was dropped before it.
	raw []byte
	cut int
}

func newTerminal(prompts bool) *terminal {
	t := &terminal{controls: make(chan run.Control, 16), prompts: prompts, turn: make(chan struct{}, 1)}
	if prompts {
		t.awaited = 1
	}
	return t
}

func (t *terminal) note(event run.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch event.Kind {
	case run.EventAnswer:
		t.answers, t.awaited, t.raw, t.cut = append(t.answers, string(event.Data)), max(t.awaited-1, 0), nil, 0
	case run.EventStdout:
		if t.raw = append(t.raw, event.Data...); len(t.raw) > 2*mostOfScreen {
			t.cut += len(t.raw) - mostOfScreen
			t.raw = append(t.raw[:0], t.raw[len(t.raw)-mostOfScreen:]...)
		}
	}
}

// send reports whether there was room for it.
func (t *terminal) send(control run.Control) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case t.controls <- control:
	default:
		return false
	}
	if control.Line != nil && t.prompts {
		t.awaited++
	}
	return true
}

// settled fires when there is no more to wait for, unless more output comes first.
func (t *terminal) settled() <-chan time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.awaited > 0:
		return nil
	case len(t.answers) > 0:
		return time.After(0)
	case len(t.raw) > 0:
		return time.After(lull)
	}
	return nil
}

// look returns what is new, and whether a prompt is still to come.
func (t *terminal) look() (output string, busy bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	parts := t.answers
	// What follows a whole answer is the prompt.
	if len(t.raw) > 0 && (t.awaited > 0 || len(parts) == 0) {
		if t.cut > 0 {
			parts = append(parts, leftOut(t.cut))
		}
		parts = append(parts, strings.ReplaceAll(ansi.Strip(string(t.raw)), "\r\n", "\n"))
	}
	t.answers, t.raw, t.cut = nil, nil, 0
	return strings.ToValidUTF8(strings.Join(parts, "\n"), "\ufffd"), t.awaited > 0
}
