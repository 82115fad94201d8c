package rpc_test

import (
	"bytes"
	"context"
	"errors"
	"net"
	"reflect"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/rpc"
	pb "github.com/ael-lang/ael/schemas/run/runnerpb"
)

// far is the Runner at the other end.
type far struct {
	run.Runner
	run       func(context.Context, *run.Request, run.Live) (*run.Envelope, error)
	record    *run.Record
	cancelled chan string
}

func (f far) Run(ctx context.Context, request *run.Request, live run.Live) (*run.Envelope, error) {
	return f.run(ctx, request, live)
}

func (f far) Get(context.Context, run.Credential, string) (*run.Record, error) { return f.record, nil }

func (f far) Cancel(_ context.Context, _ run.Credential, id string) error {
	f.cancelled <- id
	return nil
}

func connect(t testing.TB, server *grpc.Server, options ...grpc.DialOption) *grpc.ClientConn {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	conn, err := grpc.NewClient(listener.Addr().String(), append(options, grpc.WithTransportCredentials(insecure.NewCredentials()))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func link(t testing.TB, runner run.Runner) run.Runner {
	return rpc.NewPrivateClient(connect(t, rpc.PrivateServer("key", runner), rpc.PrivateDialOptions("key")...))
}

// filled gives every field a value, so that one which is not carried shows.
func filled[T any]() *T {
	var fill func(reflect.Value)
	fill = func(v reflect.Value) {
		switch {
		case v.Type() == reflect.TypeFor[time.Time]():
			v.Set(reflect.ValueOf(time.Unix(1, 2).UTC()))
		case v.Kind() == reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			fill(v.Elem())
		case v.Kind() == reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(v.Index(0))
		case v.Kind() == reflect.Struct:
			for i := range v.NumField() {
				fill(v.Field(i))
			}
		case v.Kind() == reflect.String:
			v.SetString("é")
		case v.Kind() == reflect.Bool:
			v.SetBool(true)
		default:
			v.Set(reflect.ValueOf(7).Convert(v.Type()))
		}
	}
	value := new(T)
	fill(reflect.ValueOf(value).Elem())
	return value
}

func TestEveryFieldIsCarried(t *testing.T) {
	request, record := filled[run.Request](), filled[run.Record]()
	request.ID, request.Who, request.Caller.Channel = "", run.Identity{}, "http"
	request.Delegation.Received = ""
	near := link(t, far{record: record, run: func(_ context.Context, got *run.Request, _ run.Live) (*run.Envelope, error) {
		if !reflect.DeepEqual(got, request) {
			t.Errorf("got %+v, want %+v", got, request)
		}
		return record.Envelope, nil
	}})
	for _, live := range []run.Live{{}, {Events: func(run.Event) {}}} {
		if got, err := near.Run(t.Context(), request, live); !reflect.DeepEqual(got, record.Envelope) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
	if got, err := near.Get(t.Context(), run.Credential{}, "1"); !reflect.DeepEqual(got, record) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func echo(_ context.Context, request *run.Request, live run.Live) (*run.Envelope, error) {
	if live.Events != nil {
		live.Events(run.Event{Kind: run.EventStderr, Data: []byte{0xff}})
	}
	return &run.Envelope{Result: request.Input, Error: &run.Problem{Message: "\xff"}, Report: &run.Report{Tokens: run.UnknownTokens()}}, nil
}

func TestLargeAndBrokenBytesArriveWhole(t *testing.T) {
	near := link(t, far{run: echo})
	for _, size := range []int{0, 100, 70_000, 5 << 20} {
		input, heard := bytes.Repeat([]byte{0xff}, size), ""
		for _, live := range []run.Live{{}, {Events: func(event run.Event) { heard += string(event.Data) }}} {
			got, err := near.Run(t.Context(), &run.Request{Call: "\xff", Input: input}, live)
			if err != nil || !bytes.Equal(got.Result, input) || got.Error.Message != "\uFFFD" {
				t.Fatalf("%d bytes: %v", size, err)
			}
		}
		if heard != "\xff" {
			t.Errorf("heard %q", heard)
		}
	}
}

func TestARefusalKeepsItsReasonAndHint(t *testing.T) {
	for _, reason := range []error{run.ErrUnauthenticated, run.ErrNotFound, run.ErrNoRoom, run.ErrConflict} {
		_, err := link(t, far{run: func(context.Context, *run.Request, run.Live) (*run.Envelope, error) {
			return nil, run.Refuse(reason, run.Problemf("", "why").Hintf("what next"))
		}}).Run(t.Context(), &run.Request{}, run.Live{})
		if !errors.Is(err, reason) || run.AsProblem(err, "").Hint != "what next" {
			t.Errorf("%v: got %v", reason, err)
		}
	}
}

func TestARunThatBeatsItsCancellationIsNotCalledCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancelled := make(chan string)
	near := link(t, far{cancelled: cancelled, run: func(ctx context.Context, _ *run.Request, live run.Live) (*run.Envelope, error) {
		if live.Events != nil {
			live.Events(run.Event{Kind: run.EventAccepted, Data: []byte("7")})
		}
		cancel()
		select {
		case <-cancelled:
		case <-ctx.Done():
		}
		return &run.Envelope{Outcome: run.OK}, nil
	}})
	if got, err := near.Run(ctx, &run.Request{}, run.Live{AwaitsOutcome: true}); err != nil || got.Outcome != run.OK {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestACancelledRunStillGivesItsEnvelope(t *testing.T) {
	cancelled := make(chan string)
	near := link(t, far{cancelled: cancelled, run: func(_ context.Context, _ *run.Request, live run.Live) (*run.Envelope, error) {
		live.Events(run.Event{Kind: run.EventAccepted, Data: []byte("42")})
		return &run.Envelope{ID: <-cancelled, Outcome: run.Cancelled}, nil
	}})
	ctx, cancel := context.WithCancel(t.Context())
	if got, err := near.Run(ctx, &run.Request{}, run.Live{Events: func(run.Event) { cancel() }}); err != nil || got.ID != "42" {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestApprovalsAndTerminalInputCross(t *testing.T) {
	near := link(t, far{run: func(ctx context.Context, _ *run.Request, live run.Live) (*run.Envelope, error) {
		envelope := &run.Envelope{Started: live.Approve(ctx, "yes?") && !live.Approve(ctx, "no?")}
		for control := range live.Controls {
			if envelope.Result = append(envelope.Result, control.Keys...); control.Line != nil {
				envelope.Result = append(envelope.Result, "["+*control.Line+"]"...)
			}
		}
		return envelope, nil
	}})
	controls := make(chan run.Control, 2)
	controls <- run.Control{Keys: []byte("ab")}
	controls <- run.Control{Line: new("")}
	close(controls)
	got, err := near.Run(t.Context(), &run.Request{Window: &run.Window{Rows: 1}}, run.Live{
		Controls: controls, Approve: func(_ context.Context, question string) bool { return question == "yes?" },
	})
	if err != nil || !got.Started || string(got.Result) != "ab[]" {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestAPrivateLinkServesNobodyWithoutItsKey(t *testing.T) {
	conn := connect(t, rpc.PrivateServer("key", far{run: echo}), rpc.PrivateDialOptions("guess")...)
	for _, near := range []run.Runner{rpc.NewClient(conn), rpc.NewPrivateClient(conn)} {
		if got, err := near.Run(t.Context(), &run.Request{}, run.Live{}); err == nil {
			t.Fatalf("got %+v", got)
		}
	}
}

func TestAnOutsideClientCannotSayWhoItIs(t *testing.T) {
	seen := make(chan run.Credential, 1)
	server := grpc.NewServer(rpc.ServerOptions()...)
	rpc.Register(server, far{run: func(ctx context.Context, request *run.Request, live run.Live) (*run.Envelope, error) {
		seen <- request.Caller
		return echo(ctx, request, live)
	}})
	ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", "bearer abc", "ael-owner", "1", "ael-channel", "cli", "ael-common-name-bin", "root")
	var trailers metadata.MD
	got, err := pb.NewRunnerClient(connect(t, server)).Run(ctx, &pb.Request{InputText: "[1]"}, grpc.Trailer(&trailers))
	if err != nil || got.GetResultText() != "[1]" || !reflect.DeepEqual(trailers["ael-tokens-total"], []string{"unknown"}) {
		t.Fatalf("got %v, %v, %v", got, trailers, err)
	}
	if caller := <-seen; caller != (run.Credential{Channel: "grpc", Token: "abc"}) {
		t.Fatalf("got %+v", caller)
	}
}

func BenchmarkHop(b *testing.B) {
	near := link(b, far{run: echo})
	for name, size := range map[string]int{"100B": 100, "1MB": 1 << 20} {
		request := &run.Request{Caller: run.Credential{Channel: "http", Token: "token"}, Call: "echo", Input: make([]byte, size)}
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := near.Run(b.Context(), request, run.Live{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
