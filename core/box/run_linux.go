//go:build linux && (amd64 || arm64)

package box

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box/wire"
	"github.com/ael-lang/ael/schemas/run"
)

// running is the core's side of one run.
type running struct {
	*Box
	command *Command
	outputs []*output
	relays  relays
	// input, if set, is a descriptor that becomes standard input.
	input *int
	// stocks is for a run with pipes that nothing can write to once it is over. Closing them can wait.
	stocks bool
	// cutOff is set once a writer has failed.
	cutOff bool
	// hasRefusals is set while the helper has refused destinations to tell of.
	hasRefusals bool
	// release are called when the run is over.
	release []func()
}

// Run starts a program and waits until all that it started is gone. The error
// says why it did not start. Ending ctx forbids new processes, asks the others
// to stop, and forces them after the grace period.
func (b *Box) Run(ctx context.Context, command Command) (Exit, error) {
	if err := ctx.Err(); err != nil {
		return Exit{}, err
	}
	r := &running{Box: b, command: &command, stocks: b.Isolated() && command.Window == nil && !command.Forks}
	defer r.finish()
	if err := r.start(); err != nil {
		return Exit{}, b.couldNotStart(err)
	}
	defer r.stopWith(ctx, command.Grace)()
	r.restock()
	end, kept, err := r.follow()
	return r.conclude(ctx, end, kept, err)
}

func (b *Box) couldNotStart(err error) error {
	b.broken = true
	return run.Problemf(run.NotStarted, "the sandbox could not start the program: %v", err).Hintf("call again")
}

// conclude takes the helper's last message, or the error that came in its place.
func (r *running) conclude(ctx context.Context, end *wire.End, kept []int, err error) (Exit, error) {
	r.drain()
	if err != nil {
		r.broken = true                                                            // The kernel ends what was in it with this signal.
		return Exit{Signal: "SIGKILL", Stopped: r.cutOff || ctx.Err() != nil}, nil //nolint:nilerr // It did start.
	}
	if end.Step != "" {
		return Exit{}, whyNotStarted(r.command, end.Step, unix.Errno(end.Errno))
	}
	exit := exitOf(end)
	exit.Stopped = exit.Stopped || r.cutOff
	if len(kept) > 0 {
		exit.Kept = os.NewFile(uintptr(kept[0]), r.command.Keep)
	}
	r.relays.flush(ctx)
	return exit, nil
}

func exitOf(end *wire.End) Exit {
	exit := Exit{Stopped: end.Stopped, Limit: end.Limit, CPU: time.Duration(end.CPU), PeakMemory: end.PeakMemory, Refused: end.Refused}
	if status := unix.WaitStatus(end.Status); !status.Signaled() {
		exit.Code = status.ExitStatus()
	} else if exit.Signal = unix.SignalName(status.Signal()); exit.Signal == "" {
		exit.Signal = status.Signal().String()
	}
	return exit
}

func (r *running) start() error {
	c := r.command
	start := &wire.Start{
		Path: c.Path, Args: c.Args, Env: environment(c.Env, r.Temp(), r.Home()), Dir: c.Dir, Keep: c.Keep,
		Terminal: c.Window != nil, Reply: c.Reply != nil, File: c.File != nil, Forks: c.Forks,
	}
	if start.Dir == "" {
		start.Dir = r.Home()
	}
	if c.Window != nil {
		start.Rows, start.Columns = c.Window.Rows, c.Window.Columns
	}
	stdin, descriptors, err := r.openPipes()
	if stdin >= 0 {
		defer unix.Close(stdin)
	}
	if err != nil {
		return err
	}
	if c.File != nil {
		descriptors = append(descriptors, int(c.File.Fd()))
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.current = r
	return r.conn.Send(start, descriptors...)
}

// stopWith asks the program to stop when ctx ends, unless that is called off in time.
func (r *running) stopWith(ctx context.Context, grace time.Duration) (callOff func() bool) {
	return context.AfterFunc(ctx, func() { r.send(&wire.Stop{Grace: int64(grace)}) })
}

func (r *running) kill() { r.send(&wire.Stop{AtOnce: true}) }

func (r *running) send(message wire.Message) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.current == r {
		_ = r.conn.Send(message) // A helper that is gone is seen by follow.
	}
}

// follow passes output on until the helper says that the run is over.
func (r *running) follow() (*wire.End, []int, error) {
	for {
		ready, err := r.next()
		if err != nil {
			return nil, nil, err
		}
		for _, event := range ready {
			if int(event.Fd) != int(r.conn) {
				r.pass(int(event.Fd))
				continue
			}
			if end, kept, err := r.receive(); end != nil || err != nil {
				return end, kept, err
			}
		}
	}
}

// receive acts on one message of the helper's, and returns it if it is an end.
func (r *running) receive() (*wire.End, []int, error) {
	message, descriptors, err := r.conn.Receive()
	switch message := message.(type) {
	case *wire.End:
		return message, descriptors, nil
	case *wire.Tally:
		r.hasRefusals = true
	case *wire.Relay:
		r.relays.start(descriptors, message.Destination, r.command.Unreached)
	case *wire.Terminal:
		err = r.joinTerminal(descriptors)
	}
	if err != nil {
		return nil, nil, errors.Join(err, unix.Shutdown(int(r.conn), unix.SHUT_RDWR))
	}
	return nil, nil, nil
}

func (r *running) finish() {
	r.mutex.Lock()
	r.current = nil
	r.mutex.Unlock()
	r.relays.close()
	for _, release := range r.release {
		release()
	}
}
