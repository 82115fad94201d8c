// Command grpc is the server/grpc pack: the Runner and a typed service, with
// reflection and health.
package main

import (
	"context"
	"math"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/linepb"
	"github.com/ael-lang/ael/schemas/run/rpc"
	"github.com/ael-lang/ael/schemas/sdk/channel"
)

func main() { channel.Main(serve) }

// self is this pack, asking on no client's behalf.
var self = run.Credential{Channel: "grpc", Owner: true}

func serve(ctx context.Context, host *channel.Host) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, listener := range host.Listeners {
		group.Go(func() error {
			return (&service{runner: host.Runner, lines: host.Lines, draining: ctx, patience: time.Minute}).serve(listener)
		})
	}
	return group.Wait()
}

// A service is all that one address offers.
type service struct {
	runner  run.Runner
	lines   rpc.LineSocket
	methods methodTable
	// draining ends when no more work is to be taken.
	draining context.Context
	// patience is how long a client may take to send its request, or to make room for a reply.
	patience time.Duration
	// queues has a *queue for each caller's name.
	queues sync.Map
	room   messages.Room
}

// largestMessage leaves room for protobuf being longer than JSON, and for the
// core to tell an input that is a little too large so in an envelope.
func largestMessage(largestInput run.Size) int {
	return int(min(2*largestInput+1<<20, math.MaxInt32))
}

func (s *service) newServer(listener channel.Listener, largest int) *grpc.Server {
	options := append(rpc.ServerOptions(),
		grpc.MaxRecvMsgSize(largest),
		grpc.MaxHeaderListSize(64<<10),
		grpc.MaxConcurrentStreams(1024),
		grpc.ConnectionTimeout(10*time.Second),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 30 * time.Second, Timeout: 20 * time.Second, MaxConnectionIdle: 15 * time.Minute}),
		grpc.InTapHandle(s.admit),
		grpc.StreamInterceptor(s.paceStream),
		grpc.ForceServerCodecV2(newCodec()),
		grpc.UnknownServiceHandler(s.typedCall),
	)
	if listener.TLS != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(listener.TLS)))
	}
	server := grpc.NewServer(options...)
	rpc.Register(receiving{server, s}, s.runner)
	if s.lines.Address != "" {
		linepb.RegisterLinesServer(server, lines{core: s.lines, draining: s.draining})
	}
	s.registerHealth(server)
	s.registerReflection(server)
	return server
}
