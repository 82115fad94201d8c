package agent

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/schemas/run"
)

// A Process runs a component apart from its senders. It starts on first use, and again if it has ended.
type Process struct {
	Path string
	Args []string
	// Setup is the first request that each new process gets.
	Setup func() *run.Request
	// Policy, unless nil, gives the box that it is isolated in.
	Policy func() box.Policy

	mutex   sync.Mutex
	link    *Link
	running sync.WaitGroup
}

// Ask runs the component once.
func (p *Process) Ask(ctx context.Context, request *run.Request, live run.Live, back Carrier) *run.Envelope {
	link, err := p.Start(ctx)
	if err != nil {
		return run.Ending(run.AsProblem(err, run.Unavailable))
	}
	return link.Ask(ctx, request, live, back)
}

// Start makes sure that the process is up.
func (p *Process) Start(ctx context.Context) (*Link, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.link != nil && !p.link.Gone() {
		return p.link, nil
	}
	start := p.startPlain
	if p.Policy != nil {
		start = p.startIsolated
	}
	link, why, err := start()
	if err != nil {
		return nil, err
	}
	p.running.Go(func() { link.Serve(nil) })
	ready := link.Ask(ctx, p.Setup(), run.Live{}, nil)
	if ready.Outcome == run.OK {
		p.link = link
		return link, nil
	}
	if link.hangUp(); ctx.Err() != nil {
		return nil, run.Problemf(run.Cancelled, "it was cancelled while its process started")
	}
	cause := error(ready.Error)
	if ready.Outcome == run.Unknown {
		cause = cmp.Or(why(), errors.New("it ended at once"))
	}
	return nil, run.Problemf(run.Unavailable, "its process did not start: %v", cause).Hintf("see ael doctor")
}

// Close ends the process, and waits until it is gone.
func (p *Process) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.link != nil {
		p.link.hangUp()
	}
	p.running.Wait()
}

// startPlain's process ends when its input does, so it never outlives this one.
func (p *Process) startPlain() (link *Link, why func() error, err error) {
	ctx, stop := context.WithCancel(context.Background())
	command := exec.CommandContext(ctx, p.Path, p.Args...)
	in, inErr := command.StdinPipe()
	out, outErr := command.StdoutPipe()
	command.Stderr, command.Cancel, command.WaitDelay = os.Stderr, in.Close, stopPatience
	if err = errors.Join(inErr, outErr); err == nil {
		err = command.Start()
	}
	if err != nil {
		stop()
		return nil, nil, err
	}
	wait := sync.OnceValue(command.Wait)
	p.running.Go(func() {
		<-ctx.Done()
		_ = wait()
	})
	return NewLink(out, in, stop), wait, nil
}

func (p *Process) startIsolated() (link *Link, why func() error, err error) {
	confinement, err := box.Open(p.Policy())
	if err != nil {
		return nil, nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	stdin, in := io.Pipe()
	out, stdout := io.Pipe()
	wait := sync.OnceValue(func() error {
		defer confinement.Close()
		defer stdout.Close()
		defer stdin.Close()
		var said lastWords
		if _, err := confinement.Run(ctx, box.Command{Path: p.Path, Args: p.Args, Dir: "/", Stdin: stdin, Stdout: stdout, Stderr: &said}); err != nil || len(said) == 0 {
			return err
		}
		return errors.New(string(bytes.ToValidUTF8(said, nil)))
	})
	p.running.Go(func() { _ = wait() })
	return NewLink(out, in, func() { stop(); in.Close(); out.Close() }), wait, nil
}

// lastWords keeps the start of what a process says as it fails.
type lastWords []byte

func (w *lastWords) Write(data []byte) (int, error) {
	*w = append(*w, data[:min(len(data), 1024-len(*w))]...)
	return len(data), nil
}
