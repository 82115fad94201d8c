package main

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

const (
	// Reports come no closer together than reportGap, and no further apart than
	// heartbeat: clients give up on a request that stays silent.
	reportGap   = 50 * time.Millisecond
	heartbeat   = 2 * time.Second
	mostOfLine  = 200
	lineEndings = "\r\n"
)

// progress is the latest that a run has said.
type progress struct {
	mu    sync.Mutex
	line  string
	items int
	// unended is the start of a line whose end has not come.
	unended []byte
}

func (p *progress) note(event run.Event, callable run.Callable) {
	p.mu.Lock()
	defer p.mu.Unlock()
	kind := callable.Result.Resolve().Kind
	switch {
	case event.Kind == run.EventItem:
		p.items++
		p.line = fmt.Sprintf("items so far: %d", p.items)
	case event.Kind == run.EventStderr, event.Kind == run.EventStdout && (kind == shape.Text || kind == shape.Null):
		text := append(p.unended, event.Data...)
		if line := lastLine(bytes.TrimRight(text, lineEndings+" ")); len(line) > 0 {
			p.line = start(strings.TrimSpace(ansi.Strip(string(line))), mostOfLine)
		}
		unended := lastLine(text)
		p.unended = bytes.Clone(unended[:min(len(unended), 4*mostOfLine)])
	}
}

func lastLine(text []byte) []byte { return text[bytes.LastIndexAny(text, lineEndings)+1:] }

func (p *progress) latest() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.ToValidUTF8(p.line, "\ufffd")
}

// A reporter tells one request of a job's progress.
type reporter struct {
	request  *request
	progress *progress
	// due is nil if the request did not ask for progress.
	due   <-chan time.Time
	count int
	last  time.Time
	said  string
}

func newReporter(r *request, progress *progress) *reporter {
	reporter := &reporter{request: r, progress: progress, last: time.Now()}
	if r.Params.GetProgressToken() != nil {
		reporter.due = time.After(heartbeat)
	}
	return reporter
}

func (r *reporter) stir() {
	if r.due != nil && r.progress.latest() != r.said {
		r.due = time.After(time.Until(r.last.Add(reportGap)))
	}
}

func (r *reporter) report(ctx context.Context) {
	r.count++
	r.said = r.progress.latest()
	// If the client has gone, ctx ends.
	_ = r.request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
		ProgressToken: r.request.Params.GetProgressToken(), Progress: float64(r.count), Message: r.said,
	})
	r.last, r.due = time.Now(), time.After(heartbeat)
}
