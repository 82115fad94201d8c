package rpc

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ael-lang/ael/schemas/run"
)

// A farCore notes each run. It refuses the call "absent", and hangs up during "cut".
type farCore struct {
	run.Runner
	line  *Line
	taken *[]string
}

func (c farCore) Run(_ context.Context, request *run.Request, live run.Live) (*run.Envelope, error) {
	*c.taken = append(*c.taken, request.Delegation.ID+" after "+request.Delegation.Received)
	switch request.Call {
	case "absent":
		return nil, run.Refuse(run.ErrNotFound, run.Problemf("", "no such call"))
	case "cut":
		c.line.Close()
	}
	if live.Events != nil {
		live.Events(run.Event{Kind: run.EventStderr, Data: []byte{0xff}, Number: 1})
	}
	return &run.Envelope{ID: request.Delegation.ID, Outcome: run.OK, Started: true, Result: request.Input}, nil
}

// linesTo has take serve each line. What it returns waits until all have ended.
func linesTo(t *testing.T, take func(*Line)) (*Lines, func()) {
	dir, _ := os.MkdirTemp("", "line") // A test's own folder has too long a name for a socket.
	listener, err := net.Listen("unix", filepath.Join(dir, "s"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close(); os.Remove(dir) })
	var serving sync.Mutex
	go AcceptLines(listener, "key", func(l *Line, _ run.Credential) {
		serving.Lock()
		defer serving.Unlock()
		take(l)
	})
	lines := &Lines{Socket: LineSocket{Network: "unix", Address: listener.Addr().String(), Key: "key"}}
	return lines, func() {
		lines.Close()
		serving.Lock()
		defer serving.Unlock()
		listener.Close()
	}
}

func sendOn(t *testing.T, lines *Lines, call, id string, live run.Live) (*run.Envelope, error) {
	request := &run.Request{Call: call, Input: []byte(`"` + id + `"`), Delegation: &run.Delegation{ID: id, Remaining: run.Duration(time.Minute)}}
	return lines.Run(t.Context(), t.Context(), request, live)
}

func TestALineCarriesRunsInTurnAndNeverOneTwice(t *testing.T) {
	var taken []string
	lines, end := linesTo(t, func(l *Line) { l.Serve(farCore{line: l, taken: &taken}, run.Credential{}) })
	var heard run.Event
	if got, err := sendOn(t, lines, "echo", "a", run.Live{Events: func(e run.Event) { heard = e }}); err != nil || string(got.Result) != `"a"` || string(heard.Data) != "\xff" {
		t.Errorf("got %+v and %+v, %v", got, heard, err)
	}
	if _, err := sendOn(t, lines, "absent", "b", run.Live{}); !errors.Is(err, run.ErrNotFound) {
		t.Errorf("a refusal became %v", err)
	}
	if got, err := sendOn(t, lines, "cut", "c", run.Live{}); err == nil {
		t.Errorf("a lost answer became %+v", got)
	}
	if got, err := sendOn(t, lines, "echo", "d", run.Live{}); err != nil || got.Outcome != run.OK {
		t.Errorf("after a cut: %+v, %v", got, err)
	}
	end()
	if got := strings.Join(taken, ", "); got != "a after , b after a, c after a, d after " {
		t.Errorf("the core took: %s", got)
	}
}

func TestARunThatAClosingLineDidNotTakeGoesOnAnother(t *testing.T) {
	var taken []string
	lines, end := linesTo(t, func(l *Line) { l.Serve(farCore{line: l, taken: &taken}, run.Credential{}) })
	for _, id := range []string{"a", "b"} {
		if got, err := sendOn(t, lines, "echo", id, run.Live{}); err != nil || got.Outcome != run.OK {
			t.Fatalf("%s: %+v, %v", id, got, err)
		}
		// The core reads the end, and says so, while a request can still be written.
		idle := lines.idle[0]
		idle.Finish()
		idle.out.Reset(io.Discard)
	}
	end()
	if got := strings.Join(taken, ", "); got != "a after , b after " {
		t.Errorf("the core took: %s", got)
	}
}

func TestALineNeedsTheKey(t *testing.T) {
	var taken []string
	lines, end := linesTo(t, func(l *Line) { l.Serve(farCore{line: l, taken: &taken}, run.Credential{}) })
	lines.Socket.Key = "kez"
	got, err := sendOn(t, lines, "echo", "a", run.Live{})
	if end(); err != nil || got.Outcome != run.Unavailable || got.Started || len(taken) > 0 {
		t.Errorf("got %+v, %v, and the core took %v", got, err, taken)
	}
}
