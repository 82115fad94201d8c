//go:build linux && (amd64 || arm64)

package box

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A Process is a run that began before its call. Its box can do nothing else
// until it is over. What it prints waits in its pipes for a call to take.
type Process struct {
	*running
	// feed is the other end of its standard input, or -1.
	feed int
	// asked is set once it has been sent a request.
	asked bool
	over  bool
}

// Begin starts a program whose standard input stays open. Of the command's
// streams, all that counts is whether it has a Reply.
func (b *Box) Begin(command Command) (*Process, error) {
	pipe, err := newPipe()
	if err != nil {
		return nil, b.couldNotStart(err)
	}
	p := &Process{running: &running{Box: b, command: &command, input: &pipe[0]}, feed: pipe[1]}
	if err := errors.Join(p.watchFeed(), p.start()); err != nil {
		p.finish()
		return nil, b.couldNotStart(err)
	}
	p.attach(Command{})
	p.restock()
	return p, nil
}

// watchFeed gives an event each time the program empties a full pipe.
func (p *Process) watchFeed() error {
	err := unix.EpollCtl(p.fd, unix.EPOLL_CTL_ADD, p.feed, &unix.EpollEvent{Events: unix.EPOLLOUT | unix.EPOLLET, Fd: int32(p.feed)})
	_, _ = unix.EpollWait(p.fd, p.events[:], 0) // The first event says only that the pipe is new.
	return errors.Join(err, setNonblocking(p.feed))
}

// Over reports whether the program is gone, and its box free.
func (p *Process) Over() bool { return p.over }

func (p *Process) attach(c Command) {
	for i, out := range p.outputs {
		out.to = []io.Writer{c.Stdout, c.Stderr, c.Reply}[i]
	}
}

// Finish sends a header, then gives the program the streams and grace of a command, and goes on as [Box.Run] does.
func (p *Process) Finish(ctx context.Context, header []byte, streams Command) (Exit, error) {
	// A small input goes with the header, so that the program is woken once.
	if inMemory, known := streams.Stdin.(interface{ Len() int }); known && len(header)+inMemory.Len() <= smallPipe {
		whole := bytes.NewBuffer(header)
		_, _ = io.Copy(whole, streams.Stdin) // Neither can fail.
		header, streams.Stdin = whole.Bytes(), nil
	}
	sent, err := unix.Write(p.feed, header)
	if err != nil {
		p.End(0)
		return Exit{}, ErrStale
	}
	p.attach(streams)
	input := io.Reader(bytes.NewReader(header[sent:]))
	if streams.Stdin != nil {
		input = io.MultiReader(input, streams.Stdin)
	} else if sent == len(header) {
		p.closeFeed()
		return p.await(ctx, streams.Grace)
	}
	p.remove(p.feed)
	feed := os.NewFile(uintptr(p.feed), "stdin")
	p.feed, p.release = -1, append(p.release, func() { _ = feed.Close() })
	go pour(feed, input)
	return p.await(ctx, streams.Grace)
}

func (p *Process) await(ctx context.Context, grace time.Duration) (Exit, error) {
	defer p.finish()
	defer p.stopWith(ctx, grace)()
	end, kept, err := p.follow()
	return p.conclude(ctx, end, kept, err)
}

// End closes the program's input, and forces it to stop if that has not ended it in time.
func (p *Process) End(patience time.Duration) {
	if p.over {
		return
	}
	p.attach(Command{})
	p.closeFeed()
	defer time.AfterFunc(patience, p.kill).Stop()
	if exit, _ := p.await(context.Background(), 0); exit.Kept != nil {
		_ = exit.Kept.Close()
	}
}

func (p *Process) closeFeed() {
	if p.feed >= 0 {
		p.remove(p.feed)
		unix.Close(p.feed)
		p.feed = -1
	}
}

func (p *Process) finish() {
	p.closeFeed()
	p.running.finish()
	p.over = true
}
