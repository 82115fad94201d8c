package main

import (
	"context"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/tap"

	"github.com/ael-lang/ael/schemas/run/rpc"
)

// admit runs when a request's headers arrive, so a stranger is refused before
// any message is read. It starts the clock on those who are let in.
func (s *service) admit(ctx context.Context, request *tap.Info) (context.Context, error) {
	method := request.FullMethodName
	if method != grpc_health_v1.Health_Check_FullMethodName {
		if _, err := s.runner.Identify(ctx, rpc.Presented(ctx)); err != nil {
			return ctx, rpc.Status(err)
		}
	}
	ctx, hangUp := context.WithCancel(ctx)
	if strings.HasSuffix(method, "/Watch") || strings.HasSuffix(method, "/ServerReflectionInfo") {
		// These never end by themselves, and would hold up draining.
		stop := context.AfterFunc(s.draining, hangUp)
		context.AfterFunc(ctx, func() { stop() })
	}
	return context.WithValue(ctx, clockKey{}, time.AfterFunc(s.patience, hangUp)), nil
}

type clockKey struct{}

// clock hangs up on a client that is too slow. It runs only while that client is waited for.
func clock(ctx context.Context) *time.Timer { return ctx.Value(clockKey{}).(*time.Timer) }

func paceUnary(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	clock(ctx).Stop()
	return handler(ctx, request)
}

func (s *service) paceStream(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	paced := &pacedStream{ServerStream: stream, clock: clock(stream.Context()), patience: s.patience}
	defer paced.clock.Stop()
	return handler(server, paced)
}

type pacedStream struct {
	grpc.ServerStream
	clock    *time.Timer
	patience time.Duration
	begun    bool
}

// RecvMsg hurries only the first message: a terminal may be silent for long.
func (p *pacedStream) RecvMsg(message any) error {
	err := p.ServerStream.RecvMsg(message)
	if !p.begun {
		p.begun = true
		p.clock.Stop()
	}
	return err
}

func (p *pacedStream) SendMsg(message any) error {
	p.clock.Reset(p.patience)
	defer p.clock.Stop()
	return p.ServerStream.SendMsg(message)
}
