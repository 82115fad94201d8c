package main

import (
	"bytes"
	"context"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

func TestHeldValuesReturnToTheirPlaces(t *testing.T) {
	var x exchange
	long := strings.Repeat("é\"\n", worthHolding)
	reply := messages.Marshal([]any{x.text(long + "1"), x.text("short"), x.value(messages.Marshal(long + "2")), x.text(long + "3")})
	var got []string
	if err := json.Unmarshal(bytes.Join(x.restore(reply), nil), &got); err != nil || len(reply) > 200 {
		t.Fatalf("%.300s: %v", reply, err)
	}
	if strings.Join(got, "|") != long+"1|short|"+long+"2|"+long+"3" {
		t.Fatalf("got %.20q", got)
	}
}

func waitingJob() (*job, context.Context) {
	ctx, cancel := context.WithCancel(context.Background())
	return &job{cancel: cancel, done: make(chan struct{})}, ctx
}

func TestASessionEndsOnlyWhenLeftIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var held shelf
		j, running := waitingJob()
		id, _ := held.put(j, "sql_")
		for range 3 {
			time.Sleep(longestIdle - time.Second)
			if held.find(id, "sql_") != j || held.find(id, "bash_") != nil || running.Err() != nil {
				t.Fatal("it is gone, or another call's tools can find it")
			}
		}
		time.Sleep(longestIdle + time.Second)
		if held.find(id, "sql_") != nil || running.Err() == nil {
			t.Fatal("it is still there")
		}
	})
}

func TestSessionsPastTheBoundAreStopped(t *testing.T) {
	var held shelf
	defer held.clear()
	var last *job
	for range mostHeld {
		last, _ = waitingJob()
		if _, refused := held.put(last, ""); refused != nil {
			t.Fatal("refused too soon")
		}
	}
	extra, running := waitingJob()
	if _, refused := held.put(extra, ""); refused == nil || running.Err() == nil {
		t.Fatal("one too many goes on")
	}
	close(last.done)
	if _, refused := held.put(extra, ""); refused != nil {
		t.Fatal("one that has ended still takes room")
	}
}

func TestProgressIsTheLatestLine(t *testing.T) {
	var p progress
	for _, step := range []struct{ written, want string }{
		{"loading\n", "loading"},
		{"\x1b[32m 10%\x1b[0m\r 2", "2"},
		{"0%", "20%"},
		{"\n\n", "20%"},
		{strings.Repeat("x", 5000), strings.Repeat("x", mostOfLine) + "…"},
	} {
		p.note(run.Event{Kind: run.EventStderr, Data: []byte(step.written)}, run.Callable{Result: &shape.Shape{Kind: shape.Int}})
		if p.latest() != step.want {
			t.Errorf("after %.30q: got %.30q", step.written, p.latest())
		}
	}
}

func TestAStreamOfNoticesIsNeverSilentForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for kind, want := range map[string]string{"text/event-stream": "first:\n\n:\n\n", "text/plain": "first"} {
			sent := httptest.NewRecorder()
			sent.Header().Set("Content-Type", kind)
			stream := &quietStream{ResponseWriter: sent}
			_, _ = stream.Write([]byte("first"))
			time.Sleep(2*longestSilence + time.Second)
			stream.end()
			if time.Sleep(2 * longestSilence); sent.Body.String() != want {
				t.Errorf("%s: got %q", kind, sent.Body)
			}
		}
	})
}
