package soak

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/runnerpb"
)

// errRefused is a channel's word that it made no run.
var errRefused = errors.New("refused")

// A channel sends one request. It gives an error if no envelope came.
type channel struct {
	send func(*site, context.Context, *exchange) (*run.Envelope, error)
	// tenant is set where the client cannot choose who it is.
	tenant string
}

var channels = map[string]channel{
	"http":      {send: (*site).buffered},
	"stream":    {send: (*site).streamed},
	"long":      {send: (*site).keyed},
	"websocket": {send: (*site).overLine},
	"socket":    {send: (*site).overLine, tenant: "owner"},
	"gateway":   {send: (*site).overLine, tenant: "board"},
	"grpc":      {send: (*site).overGRPC},
	"mcp":       {send: (*site).overMCP},
	"stdio":     {send: (*site).overMCP, tenant: "owner"},
	"cli":       {send: (*site).fromShell, tenant: "owner"},
}

// clients are the connections that many requests share, so that a reply could reach the wrong one.
type clients struct {
	runner runnerpb.RunnerClient
	mutex  sync.Mutex
	open   map[string]connection
}

type connection interface {
	io.Closer
	broken() bool
}

// shared gives the connection of a request's channel and tenant, or a new one if that has broken.
func shared[C connection](c *clients, x *exchange, dial func() (C, error)) (C, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	name := x.channel + " " + x.Tenant
	if old := c.open[name]; old != nil && !old.broken() {
		return old.(C), nil
	} else if old != nil {
		old.Close()
		delete(c.open, name)
	}
	made, err := dial()
	if err == nil {
		c.open[name] = made
	}
	return made, err
}

func (c *clients) close() {
	for _, each := range c.open {
		each.Close()
	}
}

func (s *site) connect() {
	link, err := grpc.NewClient(grpcAddress, grpc.WithTransportCredentials(insecure.NewCredentials()))
	check(s.t, err)
	s.t.Cleanup(func() { link.Close() })
	s.clients.runner, s.clients.open = runnerpb.NewRunnerClient(link), map[string]connection{}
}

func (x *exchange) input() jsontext.Value {
	text, _ := json.Marshal(x.order)
	return text
}

func decode(text []byte) (*run.Envelope, error) {
	var envelope run.Envelope
	err := json.Unmarshal(text, &envelope)
	switch {
	case err == nil && envelope.Outcome != "":
		return &envelope, nil
	case bytes.Contains(text, []byte(`"code":"no_room"`)):
		return nil, fmt.Errorf("%w: %s", errRefused, text)
	}
	return nil, fmt.Errorf("no envelope in %q", text)
}

func as(ctx context.Context, tenant string) context.Context {
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+tokenOf(tenant))
}

func (s *site) overGRPC(ctx context.Context, x *exchange) (*run.Envelope, error) {
	ctx, cancel := x.leaving(as(ctx, x.Tenant))
	defer cancel()
	got, err := s.clients.runner.Run(ctx, &runnerpb.Request{Call: x.call, Input: x.input()})
	if status.Code(err) == codes.ResourceExhausted {
		return nil, errRefused
	} else if err != nil {
		return nil, err
	}
	return &run.Envelope{
		ID: got.GetId(), Call: got.GetCall(), Outcome: run.Outcome(got.GetOutcome()), Started: got.GetStarted(), Result: got.GetResult(),
		Error: &run.Problem{Message: got.GetError().GetMessage()}, Stderr: &run.Stream{Text: new(got.GetStderr().GetText())},
	}, nil
}

func (s *site) fromShell(ctx context.Context, x *exchange) (*run.Envelope, error) {
	command := s.Command("call", x.call, "--json", "--input", "-")
	if x.call == "relay" || x.call == "chain" {
		command = s.Command("run", x.call, "--json", "--input", "-", "--deployment", "split")
	}
	var stdout, stderr bytes.Buffer
	command.Stdin, command.Stdout, command.Stderr = bytes.NewReader(x.input()), &stdout, &stderr
	if err := command.Start(); err != nil {
		return nil, err
	}
	leaving, cancel := x.leaving(ctx)
	defer cancel()
	signal := syscall.SIGKILL
	if x.leave == "cancel" {
		signal = syscall.SIGINT
	}
	defer context.AfterFunc(leaving, func() { _ = command.Process.Signal(signal) })()
	defer context.AfterFunc(ctx, func() { _ = command.Process.Kill() })()
	err := command.Wait()
	switch envelope, _ := decode(stdout.Bytes()); {
	case envelope != nil:
		return envelope, nil
	case command.ProcessState.ExitCode() == run.ExitUsage:
		return nil, fmt.Errorf("%w: %s", errRefused, &stderr)
	}
	return nil, fmt.Errorf("%w: %s", err, &stderr)
}
