package call

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/core/call/decode"
	"github.com/ael-lang/ael/core/call/terminal"
	"github.com/ael-lang/ael/schemas/run"
)

// A dialog is the conversation of a terminal call: the declared steps, and
// then either one answer or a live session.
type dialog struct {
	*attempt
	steps   []step
	prompt  *terminal.Pattern
	session *terminal.Session
	resize  chan run.Window
	// awaiting counts those who wait for a live session's answer.
	awaiting sync.WaitGroup

	// These are read once run has returned.
	answer   []byte
	answered bool
	refusal  error
}

type step struct {
	expect *terminal.Pattern
	send   string
}

// bindDialog is nil for a call that has no terminal.
func (a *attempt) bindDialog() (d *dialog, err error) {
	if !a.call.Terminal {
		if a.request.Window != nil {
			return nil, run.Problemf(run.BadInput, "%s is not a terminal call", a.call.Name).Hintf("call it without attaching")
		}
		return nil, nil
	}
	d = &dialog{attempt: a, session: terminal.NewSession(), resize: make(chan run.Window)}
	if a.call.Prompt != "" {
		if d.prompt, err = terminal.Prompt(a.call.Prompt); err != nil {
			return nil, err
		}
	}
	for _, exchange := range a.call.Dialog {
		var s step
		if s.expect, err = terminal.Expect(exchange.Expect); err != nil {
			return nil, err
		}
		if s.send, _, err = a.text(exchange.Send); err != nil {
			return nil, err
		}
		// Only the declaration's own text may hold keys such as Ctrl-C.
		if exchange.Send.Text == "" || len(s.send) > run.MaxLine {
			if err := run.CheckLine(s.send); err != nil && exchange.Send.From != "" {
				return nil, inField(exchange.Send.From, err)
			} else if err != nil {
				return nil, run.AsProblem(err, "").At(a.call.At("dialog"))
			}
		}
		d.steps = append(d.steps, s)
	}
	return d, nil
}

// terminalType asks for plain output, unless a person's screen shows it.
func (d *dialog) terminalType() string {
	if d.request.Window != nil && !d.request.Window.Plain {
		return "xterm-256color"
	}
	return "dumb"
}

// window is wide enough that no line editor wraps what is typed.
func (d *dialog) window() *run.Window {
	if d.request.Window != nil {
		return d.request.Window
	}
	longest := 0
	for _, s := range d.steps {
		longest = max(longest, len(s.send))
	}
	return &run.Window{Rows: 24, Columns: 200 + longest}
}

func (d *dialog) run(ctx context.Context, confinement *box.Box, command box.Command) (box.Exit, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	command.Window, command.Resize = d.window(), d.resize
	command.Stdin, command.Stdout = d.session.Keys, io.MultiWriter(command.Stdout, d.session)

	gone, talked := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(talked)
		if d.talk(ctx, gone) {
			stop()
		}
	}()
	exit, err := confinement.Run(ctx, command)
	d.session.End()
	close(gone)
	<-talked
	d.awaiting.Wait()
	return exit, err
}

// talk reports whether the program is to be stopped.
func (d *dialog) talk(ctx context.Context, gone <-chan struct{}) (stop bool) {
	defer d.session.EndInput()
	var prompt *terminal.Pattern // Only after a send does it end an answer.
	for _, s := range d.steps {
		_, found, idle := d.session.AwaitUnlessIdle(ctx, s.expect, prompt, time.Duration(d.limits.Grace))
		if idle {
			d.refusal = d.explain(run.Problemf(run.BadOutput, "the program went back to its prompt before the dialog ended").At(d.call.At("dialog")))
		}
		if !found {
			return idle
		}
		d.session.Send(s.send)
		prompt = d.prompt
	}
	if d.request.Window != nil {
		d.refusal = d.follow(ctx, gone)
		return d.refusal != nil
	}
	if d.prompt == nil {
		return false
	}
	if d.answer, d.answered = d.session.Await(ctx, d.prompt); !d.answered {
		return false
	}
	d.session.EndInput()
	select {
	case <-gone:
	case <-ctx.Done():
	case <-time.After(time.Duration(d.limits.Grace)):
	}
	return true
}

// result is the answer at the prompt, or all that followed the last send.
func (d *dialog) result() ([]byte, error) {
	switch waiting := d.session.Waiting(); {
	case d.answered:
		return d.answer, nil
	case waiting != nil && waiting != d.prompt:
		return nil, d.explain(run.Problemf(run.BadOutput, "the program ended before the dialog did").At(d.call.At("dialog")))
	}
	return d.session.Shown(), nil
}

// explain adds what the dialog was waiting for. It may be called on nil.
func (d *dialog) explain(problem *run.Problem) *run.Problem {
	if d == nil || d.session.Waiting() == nil || problem.Outcome == run.Cancelled {
		return problem
	}
	shown := strings.TrimSpace(d.secrets.Text(string(d.session.Shown())))
	last := shown[strings.LastIndexByte(shown, '\n')+1:]
	problem.Hint = fmt.Sprintf("ael was waiting for the pattern %q, and the last line shown was %s", d.session.Waiting().Written, decode.Excerpt([]byte(last)))
	if written := d.session.Waiting().Written; strings.Contains(shown, strings.TrimSpace(written)) && regexp.QuoteMeta(written) != written {
		problem.Hint += fmt.Sprintf(`; a pattern is a regular expression, so write #"%s"#`, regexp.QuoteMeta(written))
	}
	return problem
}
