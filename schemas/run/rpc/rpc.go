// Package rpc carries a [run.Runner] over gRPC, as ael.v1.Runner. Every hop
// uses these two adapters, so a run means the same on each.
package rpc

import (
	"context"
	"errors"
	"math"
	"runtime"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/ael-lang/ael/schemas/run"
	pb "github.com/ael-lang/ael/schemas/run/runnerpb"
)

const (
	// Fixed windows spare each call the pings that measure the link. One stream
	// that is not read holds back at most streamWindow, and never the others.
	streamWindow     = 2 << 20
	connectionWindow = 32 << 20
	writeBuffer      = 256 << 10
	// PingEvery is how often a client may ask whether a silent link is alive.
	PingEvery = 10 * time.Second
)

// ServerOptions tune a server for runs. A call's own limits bound its messages.
func ServerOptions() []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.MaxRecvMsgSize(math.MaxInt32),
		grpc.StaticStreamWindowSize(streamWindow),
		grpc.StaticConnWindowSize(connectionWindow),
		grpc.WriteBufferSize(writeBuffer),
		// Workers keep their grown stacks. When all are busy, a stream gets a new goroutine.
		grpc.NumStreamWorkers(uint32(runtime.GOMAXPROCS(0))),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: PingEvery / 2, PermitWithoutStream: true}),
	}
}

// DialOptions are the other end of [ServerOptions].
func DialOptions() []grpc.DialOption {
	return []grpc.DialOption{
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithStaticStreamWindowSize(streamWindow),
		grpc.WithStaticConnWindowSize(connectionWindow),
		grpc.WithWriteBufferSize(writeBuffer),
		grpc.WithIdleTimeout(0),
		grpc.WithDisableRetry(),
		grpc.WithDisableServiceConfig(),
	}
}

// The metadata in which a pack passes on what it saw of its client.
const (
	channelKey    = "ael-channel"
	tokenKey      = "ael-token-bin"
	commonNameKey = "ael-common-name-bin"
	ownerKey      = "ael-owner"
)

// Presented is what an outside client showed: a bearer token, a verified certificate, or both.
func Presented(ctx context.Context) run.Credential {
	caller := run.Credential{Channel: "grpc"}
	if scheme, token, _ := strings.Cut(incoming(ctx, "authorization"), " "); strings.EqualFold(scheme, "bearer") {
		caller.Token = strings.TrimSpace(token)
	}
	if client, ok := peer.FromContext(ctx); ok {
		if info, ok := client.AuthInfo.(credentials.TLSInfo); ok && len(info.State.VerifiedChains) > 0 {
			caller.CommonName = info.State.VerifiedChains[0][0].Subject.CommonName
		}
	}
	return caller
}

func relayed(ctx context.Context) run.Credential {
	return run.Credential{
		Channel: incoming(ctx, channelKey), Token: incoming(ctx, tokenKey),
		CommonName: incoming(ctx, commonNameKey), Owner: incoming(ctx, ownerKey) != "",
	}
}

func relay(ctx context.Context, caller run.Credential) context.Context {
	pairs := metadata.MD{channelKey: {caller.Channel}}
	if caller.Token != "" {
		pairs[tokenKey] = []string{caller.Token}
	}
	if caller.CommonName != "" {
		pairs[commonNameKey] = []string{caller.CommonName}
	}
	if caller.Owner {
		pairs[ownerKey] = []string{"1"}
	}
	return metadata.NewOutgoingContext(ctx, pairs)
}

func incoming(ctx context.Context, key string) string {
	if values := metadata.ValueFromIncomingContext(ctx, key); len(values) > 0 {
		return values[0]
	}
	return ""
}

// SendReport puts a report in the trailers of the call being served.
func SendReport(ctx context.Context, report *run.Report) {
	_ = grpc.SetTrailer(ctx, metadata.New(report.Headers())) // It fails only when the client has left.
}

var refusals = map[codes.Code]error{
	codes.Unauthenticated:   run.ErrUnauthenticated,
	codes.NotFound:          run.ErrNotFound,
	codes.ResourceExhausted: run.ErrNoRoom,
	codes.AlreadyExists:     run.ErrConflict,
}

// Status is a Runner's error as a gRPC error.
func Status(err error) error {
	if _, isStatus := status.FromError(err); isStatus {
		return err
	}
	code := status.FromContextError(err).Code()
	for each, reason := range refusals {
		if errors.Is(err, reason) {
			code = each
		}
	}
	return statusOf(code, err)
}

func statusOf(code codes.Code, err error) error {
	problem := ProblemToProto(run.AsProblem(err, ""))
	detailed, err := status.New(code, problem.GetMessage()).WithDetails(problem)
	if err != nil {
		return err
	}
	return detailed.Err()
}

// FromStatus undoes [Status]. An error with no Problem in it is the link's own.
func FromStatus(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	received := status.Convert(err)
	for _, detail := range received.Details() {
		if sent, ok := detail.(*pb.Problem); ok {
			if reason := refusals[received.Code()]; reason != nil {
				return run.Refuse(reason, problemFromProto(sent, ""))
			}
			return problemFromProto(sent, "")
		}
	}
	if received.Code() == codes.Unauthenticated {
		return run.Refuse(run.ErrUnauthenticated, run.Problemf("", "%s", received.Message()))
	}
	return err
}
