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
	return p.whyNot(err)
}

func (p *peer) whyNot(err error) error {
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
	return run.Problemf(run.Unavailable, "cannot reach the worker %s: %s", p.address, cause).Hintf("%s", remedyFor(cause))
}

// remedyFor goes by the words of crypto/tls, since gRPC keeps only those.
func remedyFor(cause string) string {
	says := func(phrase string) bool { return strings.Contains(cause, phrase) }
	switch {
	case says("remote error: tls: unknown certificate authority"):
		return "the worker does not trust the authority of your tls.cert: use a certificate from the one that its --tls-ca names"
	case says("remote error: tls: expired certificate"):
		return "the worker finds your tls.cert expired: renew it with ael certs, or correct the worker's clock"
	case says("remote error: tls:"):
		return "the worker refused your tls.cert: make one with ael certs --caller NAME, from the authority that its --tls-ca names"
	case says("signed by unknown authority"):
		return "your tls.ca is not the authority of the worker's certificate: name the ca.pem that signed it"
	case says("certificate is valid for"), says("certificate is not valid for"), says("IP SANs"), says("legacy Common Name"):
		return "the worker's certificate lacks that name: use a name that it has in address, or make another with ael certs --worker NAME=HOST"
	case says("certificate has expired"):
		return "the worker's certificate is out of date: renew it with ael certs, or correct this machine's clock"
	case says("incompatible key usage"):
		return "the worker has a caller's certificate: make it one with ael certs --worker NAME=HOST"
	case says("broken pipe"), says("connection reset"):
		return "the worker hung up, as it does if your tls.cert is not from the authority that its --tls-ca names"
	}
	return run.NoWorkerHint
}

func (p *peer) find(ctx context.Context, _ string) (run.Runner, func(), error) {
	return p, func() {}, p.reach(ctx)
}

func (p *peer) choose(ctx context.Context, _ string) (run.Runner, func(), time.Duration, error) {
	return p, func() {}, 0, p.reach(ctx)
}
