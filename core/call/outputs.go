package call

import (
	"bytes"
	"io"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/core/call/decode"
	"github.com/ael-lang/ael/core/call/mask"
	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// outputs are the streams of one run.
type outputs struct {
	result *resultStream
	// stdout is nil when standard output carries the result.
	stdout, stderr *logStream
	// shownLive and items pass the result stream on as it comes, if anyone follows.
	shownLive *mask.Writer
	items     *itemWriter
}

// LogsToStdout reports whether a call's standard output is only a log.
func LogsToStdout(c *project.Call) bool {
	return c.Function || c.ResultFile != "" || c.Decode == "none"
}

func (a *attempt) connect(command *box.Command) *outputs {
	limit := int(a.limits.Output)
	out := &outputs{result: &resultStream{limit: limit}, stderr: newLogStream(limit, &a.secrets, &a.events, run.EventStderr)}
	command.Stdout, command.Stderr = out.result, out.stderr
	if a.call.Function {
		command.Reply = out.result
	}
	// All that a terminal shows is held in memory, so it is never only a log.
	if LogsToStdout(a.call) && !a.call.Terminal {
		out.stdout = newLogStream(limit, &a.secrets, &a.events, run.EventStdout)
		command.Stdout = out.stdout
		return out
	}
	if a.events.to == nil {
		return out
	}
	out.shownLive = a.secrets.Writer(writerFunc(func(data []byte) { a.events.emit(run.EventStdout, data) }))
	out.result.live = out.shownLive
	if items := a.streamedItems(); items != nil {
		out.items = &itemWriter{attempt: a, items: items}
		out.result.live = io.MultiWriter(out.shownLive, out.items)
	}
	return out
}

func (out *outputs) finish(envelope *run.Envelope, exit box.Exit) {
	if out.shownLive != nil && !out.result.overflowed() {
		_ = out.shownLive.Flush()
	}
	if out.items != nil && !exit.Stopped && exit.Signal == "" {
		out.items.emit(out.items.partial)
	}
	envelope.Stdout, envelope.Stderr = out.result.counts(), out.stderr.finish()
	if out.stdout != nil {
		envelope.Stdout = out.stdout.finish()
	}
}

// showResultStream is for standard output that was to be the result, and is not.
func (out *outputs) showResultStream(envelope *run.Envelope, secrets *mask.Secrets) {
	if out.stdout == nil {
		envelope.Stdout = out.result.shown(secrets)
	}
}

// streamedItems is the type of the elements to emit as they come, or nil.
// A type that needs CUE is judged whole.
func (a *attempt) streamedItems() *shape.Shape {
	byLine := (a.call.Decode == "jsonl" || a.call.Decode == "lines") && !a.call.Terminal
	if result := resultShape(a.call); byLine && !a.live.WholeResult && !result.NeedsCUE() {
		return result.Resolve().Items
	}
	return nil
}

// An itemWriter emits each line as a checked element. It stops for good at the
// first that does not fit; the check of the whole result then says why.
type itemWriter struct {
	*attempt
	items          *shape.Shape
	partial        []byte
	begun, stopped bool
}

func (w *itemWriter) Write(data []byte) (int, error) {
	for line := range bytes.Lines(data) {
		if w.stopped {
			break
		}
		if w.partial = append(w.partial, line...); line[len(line)-1] == '\n' {
			w.emit(w.partial)
			w.partial = w.partial[:0]
		}
	}
	return len(data), nil
}

func (w *itemWriter) emit(line []byte) {
	if !w.begun {
		line, w.begun = home.TextBytes(line), true
	}
	if w.stopped || len(line) == 0 {
		return
	}
	element := decode.Line(w.call.Decode, line, w.items)
	if element == nil {
		return
	}
	checked, err := w.items.CheckResult(element)
	if w.stopped = err != nil || w.secrets.Begins(line) || w.secrets.InJSON(checked) != ""; !w.stopped {
		w.events.emit(run.EventItem, checked)
	}
}
