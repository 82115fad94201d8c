package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// A doorman has two calls, and lets a token make only the first.
type doorman struct{ talker }

func (doorman) List(_ context.Context, caller run.Credential) ([]run.Callable, error) {
	text := &shape.Shape{Kind: shape.Text}
	calls := []run.Callable{{Name: "echo", Input: text, Result: text}, {Name: "payroll", Input: text, Result: text}}
	if !caller.Owner {
		calls = calls[:1]
	}
	return calls, nil
}

func (doorman) Run(context.Context, *run.Request, run.Live) (*run.Envelope, error) {
	envelope := &run.Envelope{}
	envelope.Fail(run.Problemf(run.Denied, "you may not"))
	return envelope, nil
}

func TestAForbiddenCallIsDeniedWhateverItsInput(t *testing.T) {
	connection := connect(t, doorman{}, time.Hour)
	misfit := &wrapperspb.BytesValue{}
	misfit.ProtoReflect().SetUnknown([]byte{0x0a, 0x7f})
	for method, want := range map[string]codes.Code{"Echo": codes.InvalidArgument, "Payroll": codes.PermissionDenied} {
		if err := connection.Invoke(bearing(t, "right"), "/"+typedService+"/"+method, misfit, &wrapperspb.BytesValue{}); status.Code(err) != want {
			t.Errorf("%s: got %v", method, err)
		}
	}
}

// A latecomer's stream has three items, of which it hears only some as they come.
type latecomer struct {
	talker
	heard []int64
}

func (latecomer) List(context.Context, run.Credential) ([]run.Callable, error) {
	return []run.Callable{{Name: "count", Mode: "stream", Input: &shape.Shape{Kind: shape.Text}, Result: &shape.Shape{Kind: shape.Text}}}, nil
}

func (l latecomer) Run(_ context.Context, _ *run.Request, live run.Live) (*run.Envelope, error) {
	live.Events(run.Event{Kind: run.EventAccepted})
	for _, number := range l.heard {
		live.Events(run.Event{Kind: run.EventItem, Number: number, Data: fmt.Appendf(nil, `"%d"`, number)})
	}
	return &run.Envelope{Outcome: run.OK, Result: []byte(`["1","2","3"]`)}, nil
}

func TestAStreamThatEndsWellHasGivenEveryItem(t *testing.T) {
	for _, heard := range [][]int64{{1, 2, 3}, {}, {3}, {1, 3}} {
		stream, err := connect(t, latecomer{heard: heard}, time.Hour).NewStream(bearing(t, "right"), &grpc.StreamDesc{ServerStreams: true}, "/ael.edges.count/Stream")
		if err == nil {
			err = stream.SendMsg(wrapperspb.String("go"))
		}
		got, item := "", &wrapperspb.StringValue{}
		for err == nil {
			if err = stream.RecvMsg(item); err == nil {
				got += item.GetValue()
			}
		}
		if got != "123" || !errors.Is(err, io.EOF) {
			t.Errorf("having heard %v: got %q, %v", heard, got, err)
		}
	}
}
