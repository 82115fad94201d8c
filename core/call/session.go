package call

import (
	"context"

	"github.com/ael-lang/ael/schemas/run"
)

// follow passes a live caller's input on, until that or the program ends.
// Keys go through even while an answer is awaited, so that Ctrl-C does.
func (d *dialog) follow(ctx context.Context, gone <-chan struct{}) error {
	var queued []string
	answered := d.awaitAnswer(ctx)
	for controls := d.live.Controls; controls != nil || len(queued) > 0; {
		if len(queued) > 0 && answered == nil {
			d.session.Send(queued[0])
			queued, answered = queued[1:], d.awaitAnswer(ctx)
			continue
		}
		incoming := controls
		if len(queued) >= maxQueuedLines {
			incoming = nil
		}
		select {
		case control, open := <-incoming:
			if !open {
				controls = nil
			} else if control.Line == nil {
				d.control(control, gone)
			} else if err := run.CheckLine(*control.Line); err != nil {
				// The program has run, so the outcome cannot be one that says nothing did.
				problem := run.AsProblem(err, "")
				problem.Outcome, problem.Cause = run.Failed, problem.Outcome
				return problem
			} else {
				queued = append(queued, *control.Line)
			}
		case <-answered:
			answered = nil
		case <-gone:
			return nil
		}
	}
	return nil
}

const maxQueuedLines = 64

func (d *dialog) control(control run.Control, gone <-chan struct{}) {
	if control.Resize == nil {
		d.session.Type(control.Keys)
		return
	}
	select {
	case d.resize <- *control.Resize:
	case <-gone:
	}
}

// awaitAnswer emits the next answer, and then closes the channel. With no
// prompt there are no answers, and the channel is nil.
func (d *dialog) awaitAnswer(ctx context.Context) <-chan struct{} {
	if d.prompt == nil {
		return nil
	}
	done := make(chan struct{})
	d.awaiting.Go(func() {
		defer close(done)
		if answer, found := d.session.Await(ctx, d.prompt); found {
			d.events.emit(run.EventAnswer, []byte(d.secrets.Text(string(answer))))
		}
	})
	return done
}
