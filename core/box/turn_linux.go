//go:build linux && (amd64 || arm64)

package box

import (
	"bytes"
	"context"
	"io"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box/wire"
)

// A turn is one request to a process, and the line that answers it.
//
// Lines carry no ids, so an answer counts only if it began after the request was
// read. The kernel tells which came first: the input pipe is made to hold one
// page, so that it becomes writable just when it is read, and epoll reports
// events in the order in which they happened.
type turn struct {
	*Process
	streams Command
	unsent  []byte
	// fresh is for a process's first turn, which gets the logs of its start.
	fresh bool
	taken bool
	// answer gets the line, and no more.
	answer   io.Writer
	answered bool
	// spoiled is set once the process has printed what nobody asked for.
	spoiled bool
}

// Ask sends a line, and passes the next line of Reply, or else of Stdout, to that
// writer. The limit on CPU counts from here. The process lives on only if it
// answered in time and within its limits, and printed no second line.
func (p *Process) Ask(ctx context.Context, request []byte, streams Command) (Exit, error) {
	t := &turn{Process: p, streams: streams, unsent: request, fresh: !p.asked}
	if !t.prepare() {
		p.End(0)
		return Exit{}, t.untaken()
	}
	inTime := p.stopWith(ctx, streams.Grace)
	defer inTime()
	end, err := t.listen(inTime)
	if err == nil && end.Running {
		p.drain()
		p.attach(Command{})
		if t.spoiled || p.cutOff || len(t.unsent) > 0 {
			p.End(0)
		}
		return exitOf(end), nil
	}
	exit, err := p.conclude(ctx, end, nil, err)
	p.finish()
	switch {
	case err != nil || ctx.Err() != nil && exit.Stopped:
	case !t.taken && (!t.fresh || t.spoiled):
		return exit, t.untaken()
	case t.answered && !exit.Stopped:
		exit.Code, exit.Signal = 0, "" // How it ended afterwards is no part of its answer.
	}
	return exit, err
}

func (t *turn) untaken() error {
	if t.fresh {
		return ErrOutOfTurn
	}
	return ErrStale
}

// prepare sends the start of the request, unless the process is not fit to ask.
func (t *turn) prepare() bool {
	t.asked = true
	if t.fresh {
		t.connect(t.streams)
	} else {
		t.connect(Command{Reply: t.streams.Reply}) // Until it reads this request, its logs are an earlier call's.
	}
	if unread, _ := unix.IoctlGetInt(t.feed, unix.TIOCINQ); unread > 0 {
		return false
	}
	_, _ = unix.FcntlInt(uintptr(t.feed), unix.F_SETPIPE_SZ, smallPipe)
	if t.fresh {
		t.write()
		return true
	}
	if t.policy.Limits.CPU > 0 {
		t.send(&wire.Tally{})
	}
	if !t.settle() {
		return false
	}
	t.write()
	return true
}

// settle takes in what happened while the process was idle.
func (t *turn) settle() bool {
	const mostRounds = 64 // One that never stops printing is given up on.
	for range mostRounds {
		count, _ := unix.EpollWait(t.fd, t.events[:], 0)
		if count == 0 {
			return !t.spoiled
		}
		for _, event := range t.events[:max(count, 0)] {
			if int(event.Fd) != int(t.conn) {
				t.pass(int(event.Fd))
			} else if end, _, err := t.receive(); end != nil || err != nil {
				t.broken = err != nil
				t.finish()
				return false
			}
		}
	}
	return false
}

// connect puts the turn between the process and the writer of its answers.
func (t *turn) connect(c Command) {
	if c.Reply != nil {
		t.answer, c.Reply = c.Reply, t
	} else {
		t.answer, c.Stdout = c.Stdout, t
	}
	t.attach(c)
}

func (t *turn) write() {
	if len(t.unsent) > 0 {
		size, _ := unix.Write(t.feed, t.unsent) // The end of a process that has gone is seen by listen.
		t.unsent = t.unsent[max(size, 0):]
	}
}

// listen returns the helper's counts once the answer is whole, or else its last message.
func (t *turn) listen(inTime func() bool) (*wire.End, error) {
	for closing := false; ; {
		ready, err := t.next()
		if err != nil {
			return nil, err
		}
		for _, event := range ready {
			switch int(event.Fd) {
			case t.feed:
				t.feedMore(event)
			case int(t.conn):
				if end, _, err := t.receive(); end != nil || err != nil {
					return end, err
				}
			default:
				t.pass(int(event.Fd))
			}
		}
		if !closing && t.spoiled && !t.answered {
			closing = true
			t.kill()
		} else if !closing && t.answered && !t.cutOff {
			if closing = true; !inTime() {
				continue
			}
			if !t.needsTally() {
				return &wire.End{Running: true}, nil
			}
			t.hasRefusals = false
			t.send(&wire.Tally{Wanted: true})
		}
	}
}

// needsTally is false where the helper has nothing to count, so that an answer need not wait for it.
func (t *turn) needsTally() bool {
	return t.hasRefusals || len(t.policy.Network) > 0 || len(t.policy.limitNames()) > 0
}

func (t *turn) feedMore(event unix.EpollEvent) {
	if event.Events&unix.EPOLLOUT == 0 || t.spoiled {
		return
	}
	if !t.taken {
		t.taken = true
		if t.connect(t.streams); len(t.unsent) > 0 {
			_, _ = unix.FcntlInt(uintptr(t.feed), unix.F_SETPIPE_SZ, min(len(t.unsent), largePipe))
		}
	}
	t.write()
}

// Write takes what the process prints as its answer.
func (t *turn) Write(data []byte) (int, error) {
	if !t.taken && t.fresh && !t.answered {
		t.spoiled = true
		return t.answer.Write(data) // It is shown with the fault.
	}
	if !t.taken || t.answered {
		t.spoiled = true
		return len(data), nil
	}
	line := data
	if end := bytes.IndexByte(data, '\n'); end >= 0 {
		line, t.answered, t.spoiled = data[:end+1], true, end+1 < len(data)
	}
	_, err := t.answer.Write(line)
	return len(data), err
}
