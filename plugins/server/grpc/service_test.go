package main

import (
	"context"
	"net"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/runnerpb"
	"github.com/ael-lang/ael/schemas/sdk/channel"
)

// A talker knows one token, and its runs print until they are cancelled.
type talker struct {
	run.Runner
	cancelled chan struct{}
}

func (talker) Identify(_ context.Context, caller run.Credential) (*run.Identity, error) {
	if caller.Token != "right" && !caller.Owner {
		return nil, run.ErrUnauthenticated
	}
	return &run.Identity{MaxInput: 1 << 20}, nil
}

func (talker) Watch(ctx context.Context, _ run.Credential, changed func()) error {
	changed()
	<-ctx.Done()
	return ctx.Err()
}

func (r talker) Run(ctx context.Context, _ *run.Request, live run.Live) (*run.Envelope, error) {
	for ctx.Err() == nil {
		live.Events(run.Event{Kind: run.EventStdout, Data: make([]byte, 32<<10)})
	}
	close(r.cancelled)
	return nil, ctx.Err()
}

// connect serves runner until the test ends, and then wants it to drain.
func connect(t *testing.T, runner run.Runner, patience time.Duration) *grpc.ClientConn {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() {
		ended <- (&service{runner: runner, draining: t.Context(), patience: patience}).serve(channel.Listener{Listener: listener})
	}()
	connection, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		connection.Close()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return connection
}

func bearing(t *testing.T, token string) context.Context {
	return metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+token)
}

// unsent opens a call, sends no message, and returns how it ends.
func unsent(ctx context.Context, connection *grpc.ClientConn, method string) error {
	stream, err := connection.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method)
	if err != nil {
		return err
	}
	return stream.RecvMsg(&runnerpb.Nothing{})
}

var someMethods = []string{runnerpb.Runner_Run_FullMethodName, runnerpb.Runner_Interact_FullMethodName, "/ael.calls.Calls/Score"}

func TestAStrangerIsAnsweredBeforeAnyMessageIsRead(t *testing.T) {
	connection := connect(t, talker{}, time.Hour)
	for _, method := range someMethods {
		if err := unsent(bearing(t, "wrong"), connection, method); status.Code(err) != codes.Unauthenticated {
			t.Errorf("%s: got %v", method, err)
		}
	}
	if err := unsent(t.Context(), connection, "/grpc.health.v1.Health/Check"); err != nil {
		t.Errorf("health needs no token, but got %v", err)
	}
}

func TestAClientThatNeverSendsIsHungUpOn(t *testing.T) {
	connection := connect(t, talker{}, 20*time.Millisecond)
	for _, method := range someMethods {
		if err := unsent(bearing(t, "right"), connection, method); status.Code(err) != codes.Canceled {
			t.Errorf("%s: got %v", method, err)
		}
	}
}

func TestAClientThatNeverReadsHasItsRunCancelled(t *testing.T) {
	runner := talker{cancelled: make(chan struct{})}
	client := runnerpb.NewRunnerClient(connect(t, runner, 2*time.Second))
	if _, err := client.Stream(bearing(t, "right"), &runnerpb.Request{}); err != nil {
		t.Fatal(err)
	}
	<-runner.cancelled
}

func TestAFailureFitsInSmallTrailers(t *testing.T) {
	long := strings.Repeat("é", 1<<16)
	stream := &run.Stream{Text: new(long + "the end"), Bytes: []byte(long)}
	failed := status.Convert(failure(&run.Envelope{Outcome: run.Failed, Stdout: stream, Stderr: stream, Error: &run.Problem{Message: long, Hint: long, Trace: long}}))
	// The detail travels in base64, and the message with each byte escaped as three.
	if size := proto.Size(failed.Proto())*4/3 + 3*len(failed.Message()); size > 7<<10 {
		t.Errorf("it takes %d bytes", size)
	}
	if detail := failed.Details()[0].(*runnerpb.Envelope); !strings.HasSuffix(detail.GetStderr().GetText(), "the end") {
		t.Errorf("got %v", detail)
	}
}

func TestOnlySoManyOfACallersRequestsWaitToBeRead(t *testing.T) {
	connection := connect(t, talker{}, time.Hour)
	ended := make(chan error, mostReading+mostUnread+1)
	for i := range cap(ended) {
		go func() { ended <- unsent(bearing(t, "right"), connection, someMethods[i%len(someMethods)]) }()
	}
	if err := <-ended; status.Code(err) != codes.ResourceExhausted {
		t.Errorf("got %v", err)
	}
}

// A sleeper's runs last until they are cancelled.
type sleeper struct{ talker }

func (sleeper) Run(ctx context.Context, _ *run.Request, _ run.Live) (*run.Envelope, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestACallersUnansweredRequestsAreBoundedInAll(t *testing.T) {
	client := runnerpb.NewRunnerClient(connect(t, sleeper{}, time.Hour))
	request := &runnerpb.Request{Input: make([]byte, 2<<20)}
	ended := make(chan error, messages.MostHeld/len(request.Input))
	for range cap(ended) {
		go func() {
			_, err := client.Run(bearing(t, "right"), request)
			ended <- err
		}()
	}
	if err := <-ended; status.Code(err) != codes.ResourceExhausted || !strings.Contains(err.Error(), "256MiB") {
		t.Errorf("got %v", err)
	}
}
