package main

import (
	"context"
	"slices"
	"strings"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/ael-lang/ael/schemas/callproto"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/rpc"
)

const typedService = callproto.CallsPackage + "." + callproto.CallsService

// A methodTable holds every method, by its full name. Who may call which is for the core to say.
type methodTable struct {
	mutex  sync.Mutex
	byName map[string]*callproto.Method
}

func (t *methodTable) forget() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.byName = nil
}

func (t *methodTable) find(ctx context.Context, runner run.Runner, name string) (*callproto.Method, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.byName == nil {
		calls, err := runner.List(ctx, self)
		if err != nil {
			return nil, rpc.Status(err)
		}
		described, err := callproto.Describe(calls)
		if err != nil {
			return nil, rpc.Status(err)
		}
		t.byName = map[string]*callproto.Method{}
		for _, each := range described.Services {
			for _, method := range each.Methods {
				t.byName["/"+described.Package+"."+each.Name+"/"+method.Name] = method
			}
		}
	}
	if method := t.byName[name]; method != nil {
		return method, nil
	}
	return nil, status.Errorf(codes.Unimplemented, "there is no method %.200s; reflection lists them", name)
}

// typedCall serves every method that is not compiled in.
func (s *service) typedCall(_ any, stream grpc.ServerStream) error {
	var message wire
	if err := stream.RecvMsg(&message); err != nil {
		return err
	}
	ctx := stream.Context()
	request := &run.Request{Caller: rpc.Presented(ctx), IdempotencyKey: header(ctx, "idempotency-key"), Traceparent: header(ctx, "traceparent")}
	for _, limit := range metadata.ValueFromIncomingContext(ctx, "ael-limit") {
		name, value, _ := strings.Cut(limit, "=")
		if err := request.Limits.Set(name, value); err != nil {
			return status.Errorf(codes.InvalidArgument, "ael-limit: %v", err)
		}
	}
	var streams bool
	err := s.withMethod(ctx, func(method *callproto.Method) error {
		request.Call, streams = method.Call.Name, method.Streams()
		var problem *run.Problem
		if request.Input, problem = inputOf(method, message); problem != nil {
			return failure(&run.Envelope{Call: request.Call, Outcome: run.BadInput, Error: problem})
		}
		return nil
	})
	if status.Code(err) == codes.InvalidArgument && s.forbids(ctx, request) {
		// The core words and records the denial. Should it have just allowed the call, this input still starts nothing.
		request.Input, err = []byte(unreadable), nil
	}
	if status.Code(err) == codes.InvalidArgument {
		stream.SetTrailer(metadata.Pairs("ael-outcome", string(run.BadInput)))
	}
	if err != nil {
		return err
	}
	if streams {
		return s.streamItems(stream, request)
	}
	envelope, err := s.runner.Run(ctx, request, run.Live{})
	if err != nil {
		return rpc.Status(err)
	}
	if err := conclude(stream, envelope); err != nil {
		return err
	}
	return s.reply(stream, envelope.Result)
}

// unreadable stands for a message that could not be turned into JSON.
const unreadable = "?"

// forbids keeps a caller from learning the types of a call that it may not make.
func (s *service) forbids(ctx context.Context, request *run.Request) bool {
	calls, err := s.runner.List(ctx, request.Caller)
	return err != nil || !slices.ContainsFunc(calls, func(each run.Callable) bool { return each.Name == request.Call })
}

// streamItems sends each item as it comes, so a slow client slows the writer.
func (s *service) streamItems(stream grpc.ServerStream, request *run.Request) error {
	ctx, stop := context.WithCancelCause(stream.Context())
	defer stop(nil)
	relay := run.Relay{To: func(event run.Event) {
		if event.Kind == run.EventItem && ctx.Err() == nil {
			if err := s.reply(stream, event.Data); err != nil {
				stop(err)
			}
		}
	}}
	envelope, err := s.runner.Run(ctx, request, run.Live{Events: relay.Pass})
	if err == nil && envelope.Outcome == run.OK {
		relay.Finish(envelope.Result)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return rpc.Status(err)
	}
	return conclude(stream, envelope)
}

// conclude gives the error of any outcome but ok.
func conclude(stream grpc.ServerStream, envelope *run.Envelope) error {
	rpc.SendReport(stream.Context(), envelope.Report)
	stream.SetTrailer(metadata.Pairs("ael-run-id", envelope.ID, "ael-outcome", string(envelope.Outcome)))
	if envelope.Outcome != run.OK {
		return failure(envelope)
	}
	return nil
}

func (s *service) reply(stream grpc.ServerStream, result []byte) error {
	var message wire
	err := s.withMethod(stream.Context(), func(method *callproto.Method) (err error) {
		if message, err = responseOf(method, result); err != nil {
			return status.Errorf(codes.OutOfRange, "the call ran, but its result does not fit %s: %v; ael.v1.Runner/Run returns any result", method.Response.Name, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return stream.SendMsg(message)
}

// withMethod tries once more with fresh types, as news of an edit may be on its way.
func (s *service) withMethod(ctx context.Context, use func(*callproto.Method) error) (err error) {
	name, _ := grpc.Method(ctx)
	for attempt := range 2 {
		if attempt > 0 {
			s.methods.forget()
		}
		var method *callproto.Method
		if method, err = s.methods.find(ctx, s.runner, name); err == nil {
			err = use(method)
		}
		if err == nil {
			break
		}
	}
	return err
}

func header(ctx context.Context, name string) string {
	return strings.Join(metadata.ValueFromIncomingContext(ctx, name), ",")
}
