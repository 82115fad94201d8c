package main

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/run"
)

// gRPC tells a message's size only once all of it is in memory. So only a few of
// one caller's requests are read at once, and flow control holds back the rest.
const (
	mostReading = 8
	mostUnread  = 512
)

// A queue is one caller's requests that have not been read, on however many connections.
type queue struct {
	reading chan struct{}
	waiting atomic.Int32
}

func (s *service) queueOf(caller string) *queue {
	found, ok := s.queues.Load(caller)
	if !ok {
		found, _ = s.queues.LoadOrStore(caller, &queue{reading: make(chan struct{}, mostReading)})
	}
	return found.(*queue)
}

// receive reads a call's request, which counts against its caller until the call ends.
func (s *service) receive(ctx context.Context, request any, read func(any) error) error {
	call := admissionOf(ctx)
	q := s.queueOf(call.caller.Name)
	if err := q.await(ctx, call.clock, s.patience); err != nil {
		return err
	}
	err := read(request)
	<-q.reading
	if call.clock.Stop(); err != nil {
		return err
	}
	return s.hold(ctx, call.caller, sizeOf(request))
}

func (q *queue) await(ctx context.Context, clock *time.Timer, patience time.Duration) error {
	select {
	case q.reading <- struct{}{}:
		return nil
	default:
	}
	defer q.waiting.Add(-1)
	if q.waiting.Add(1) > mostUnread {
		return status.Errorf(codes.ResourceExhausted, "there is no room: %d of your requests are waiting to be read; nothing ran", mostUnread)
	}
	clock.Stop() // This wait is not the client's doing.
	defer clock.Reset(patience)
	select {
	case q.reading <- struct{}{}:
		return nil
	case <-ctx.Done():
		return status.FromContextError(ctx.Err()).Err()
	}
}

func (s *service) hold(ctx context.Context, caller *run.Identity, size int) error {
	if size <= messages.Small {
		return nil // The core's queue bounds these.
	}
	share := &messages.Share{Room: &s.room}
	if err := share.Grow(caller, int64(size)); err != nil {
		return status.Error(codes.ResourceExhausted, messages.AsRefusal(err).Message+"; nothing ran")
	}
	context.AfterFunc(ctx, share.Release)
	return nil
}

func sizeOf(request any) int {
	if raw, ok := request.(*wire); ok {
		return len(*raw)
	}
	return proto.Size(request.(proto.Message))
}

// A receiving server reads the requests of unary methods with [service.receive], which no interceptor can.
type receiving struct {
	*grpc.Server
	service *service
}

func (r receiving) RegisterService(given *grpc.ServiceDesc, implementation any) {
	description := *given
	description.Methods = slices.Clone(given.Methods)
	for i, method := range given.Methods {
		description.Methods[i].Handler = func(server any, ctx context.Context, read func(any) error, next grpc.UnaryServerInterceptor) (any, error) {
			return method.Handler(server, ctx, func(request any) error { return r.service.receive(ctx, request, read) }, next)
		}
	}
	r.Server.RegisterService(&description, implementation)
}
