package main

import (
	"context"
	"crypto/tls"
	"errors"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/rpc"
)

const (
	connectPatience = 10 * time.Second
	// redialPatience is how long a worker that was down a moment ago is waited for.
	redialPatience = time.Second
)

// A peer is the connection to one worker.
type peer struct {
	run.Runner
	address string
	conn    *grpc.ClientConn
}

func newPeer(address string, secure *tls.Config, options ...grpc.DialOption) (*peer, error) {
	conn, err := grpc.NewClient("passthrough:///"+address, append(append(rpc.DialOptions(),
		grpc.WithTransportCredentials(credentials.NewTLS(secure)),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: rpc.PingEvery, Timeout: rpc.PingEvery, PermitWithoutStream: true}),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.DefaultConfig, MinConnectTimeout: connectPatience}),
	), options...)...)
	if err != nil {
		return nil, err
	}
	return &peer{Runner: rpc.NewClient(conn), address: address, conn: conn}, nil
}

// reach returns once there is a connection on which the worker has recognised this caller.
func (p *peer) reach(ctx context.Context) error {
	switch p.conn.GetState() {
	case connectivity.Ready:
		return nil
	case connectivity.TransientFailure:
		p.conn.ResetConnectBackoff()
		redialling, stop := context.WithTimeout(ctx, redialPatience)
		p.conn.WaitForStateChange(redialling, connectivity.TransientFailure)
		stop()
	}
	_, err := p.Identify(ctx, run.Credential{})
	switch {
	case err == nil:
		return nil
	case errors.Is(err, run.ErrUnauthenticated):
		return run.AsProblem(err, run.Denied)
	}
	return p.unreachable(err)
}

func (p *peer) unreachable(err error) *run.Problem {
	// gRPC wraps the cause, in quotes, in its own words.
	cause := status.Convert(err).Message()
	if _, inner, wrapped := strings.Cut(cause, `desc = "`); wrapped {
		cause = strings.TrimPrefix(strings.TrimSuffix(inner, `"`), "transport: ")
	}
	return run.Problemf(run.Unavailable, "cannot reach the worker %s: %s", p.address, cause).
		Hintf("check that ael worker runs there, that its certificate is for that name, and that both sides trust the same authority")
}

func (p *peer) find(ctx context.Context, _ string) (run.Runner, func(), error) {
	return p, func() {}, p.reach(ctx)
}

func (p *peer) choose(ctx context.Context, _ string) (run.Runner, func(), time.Duration, error) {
	return p, func() {}, 0, p.reach(ctx)
}
