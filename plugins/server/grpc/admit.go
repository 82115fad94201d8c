package main

import (
	"context"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/tap"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/rpc"
)

// admit runs when a request's headers arrive, so a stranger is refused before
// any message is read. It starts the clock on those who are let in.
func (s *service) admit(ctx context.Context, request *tap.Info) (context.Context, error) {
	method := request.FullMethodName
	call := &admission{caller: &run.Identity{}}
	if method != grpc_health_v1.Health_Check_FullMethodName {
		var err error
		if call.caller, err = s.runner.Identify(ctx, rpc.Presented(ctx)); err != nil {
			return ctx, rpc.Status(err)
		}
	}
	ctx, hangUp := context.WithCancel(ctx)
	if strings.HasSuffix(method, "/Watch") || strings.HasSuffix(method, "/ServerReflectionInfo") {
		// These never end by themselves, and would hold up draining.
		stop := context.AfterFunc(s.draining, hangUp)
		context.AfterFunc(ctx, func() { stop() })
	}
	call.clock = time.AfterFunc(s.patience, hangUp)
	return context.WithValue(ctx, admissionKey{}, call), nil
}

type admissionKey struct{}

// An admission is a call that was let in.
type admission struct {
	caller *run.Identity
	// clock hangs up on a client that is too slow. It runs only while that client is waited for.
	clock *time.Timer
}

func admissionOf(ctx context.Context) *admission { return ctx.Value(admissionKey{}).(*admission) }

func (s *service) paceStream(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	paced := &pacedStream{ServerStream: stream, clock: admissionOf(stream.Context()).clock, service: s}
	defer paced.clock.Stop()
	return handler(server, paced)
}

type pacedStream struct {
	grpc.ServerStream
	clock   *time.Timer
	service *service
	begun   bool
}

// RecvMsg hurries only the first message: a terminal may be silent for long.
func (p *pacedStream) RecvMsg(message any) error {
	if p.begun {
		return p.ServerStream.RecvMsg(message)
	}
	p.begun = true
	return p.service.receive(p.Context(), message, p.ServerStream.RecvMsg)
}

func (p *pacedStream) SendMsg(message any) error {
	p.clock.Reset(p.service.patience)
	defer p.clock.Stop()
	return p.ServerStream.SendMsg(message)
}
