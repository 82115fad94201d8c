package host

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"os"
	"runtime"
	"time"

	"google.golang.org/grpc"

	"github.com/ael-lang/ael/core/packs/launch"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/rpc"
	pb "github.com/ael-lang/ael/schemas/sdk/channel/channelpb"
)

// A link is one process of a channel pack, and the Runner that is served to it.
type link struct {
	pack   *launch.Pack
	server *grpc.Server
	// lines is nil unless delegated runs are taken.
	lines  net.Listener
	stream pb.Channel_ServeClient
	forget func() bool
}

// start returns once the pack is listening, and notes the addresses that it bound.
func (c *channel) start(ctx context.Context) (*link, error) {
	options := launch.Options{Stderr: os.Stderr}
	if c.onStdio() {
		if runtime.GOOS == "windows" {
			return nil, run.Problemf(run.Unavailable, "on Windows, a pack cannot be given standard input and output").
				Hintf("serve on a port, with ael serve")
		}
		options.ExtraFiles = []*os.File{os.Stdin, os.Stdout}
	}
	pack, err := launch.Start(ctx, c.installed, options)
	if err != nil {
		return nil, err
	}
	c.config.LinkKey = rand.Text()
	l := &link{pack: pack, server: rpc.PrivateServer(c.config.GetLinkKey(), c.runner)}
	pb.RegisterMeterServer(l.server, meter{service: c.runner})
	bound, err := l.connect(c)
	if err != nil {
		l.close()
		if problem, ok := errors.AsType[*run.Problem](err); ok {
			return nil, problem
		}
		return nil, pack.Fault("did not begin to serve: %v", err)
	}
	c.config.Endpoints = bound.GetEndpoints()
	l.forget = context.AfterFunc(c.serving, func() {
		_ = l.stream.CloseSend() // If the pack is gone, there is nothing to drain.
	})
	return l, nil
}

func (l *link) connect(c *channel) (*pb.Bound, error) {
	c.config.Runner = l.pack.Broker.NextId()
	listener, err := l.pack.Broker.Accept(c.config.GetRunner())
	if err != nil {
		return nil, err
	}
	go func() { _ = l.server.Serve(listener) }() // It ends with the link.
	if c.delegated {
		if l.lines, err = l.pack.Broker.Accept(l.pack.Broker.NextId()); err != nil {
			return nil, err
		}
		c.config.Lines = &pb.Endpoint{Network: l.lines.Addr().Network(), Address: l.lines.Addr().String()}
		go rpc.AcceptLines(l.lines, c.config.GetLinkKey(), func(line *rpc.Line, caller run.Credential) { line.Serve(c.runner, caller) })
	}
	if l.stream, err = pb.NewChannelClient(l.pack.Conn).Serve(c.alive); err != nil {
		return nil, err
	}
	_ = l.stream.Send(c.config) // Recv says why a send failed.
	late := time.AfterFunc(launch.Patience, l.pack.Kill)
	defer late.Stop()
	bound, err := l.stream.Recv()
	return bound, rpc.FromStatus(c.alive, err)
}

// wait returns io.EOF if the pack ended of its own accord, with no fault.
func (l *link) wait() error {
	_, err := l.stream.Recv()
	l.forget()
	l.close()
	return rpc.FromStatus(context.Background(), err)
}

// close cancels the runs that the pack was waiting for.
func (l *link) close() {
	if l.lines != nil {
		l.lines.Close()
	}
	l.server.Stop()
	l.pack.Close()
}
