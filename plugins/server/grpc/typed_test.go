package main

import (
	"context"
	"testing"
	"time"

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
