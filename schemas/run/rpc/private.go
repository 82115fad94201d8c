package rpc

import (
	"context"
	"crypto/subtle"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/ael-lang/ael/schemas/run"
	pb "github.com/ael-lang/ael/schemas/run/runnerpb"
)

// PrivateServer serves runner between the core and a pack, where the client
// is believed when it says who is calling. The key keeps others who can reach
// the socket from passing for that client.
func PrivateServer(key string, runner run.Runner) *grpc.Server {
	private := grpc.NewServer(append(ServerOptions(), grpc.ForceServerCodecV2(withPieces()), grpc.InTapHandle(func(ctx context.Context, call *tap.Info) (context.Context, error) {
		if given := call.Header[":authority"]; len(given) != 1 || subtle.ConstantTimeCompare([]byte(given[0]), []byte(key)) != 1 {
			return nil, status.Error(codes.PermissionDenied, "this link is private")
		}
		return ctx, nil
	}))...)
	served := &server{runner: runner, caller: relayed}
	pb.RegisterRunnerServer(private, served)
	private.RegisterService(&keptService, served)
	return private
}

// NewPrivateClient is a quicker [NewClient], for a link to a [PrivateServer] that is not made again if it breaks.
func NewPrivateClient(link grpc.ClientConnInterface) run.Runner {
	return client{remote: pb.NewRunnerClient(link), kept: &keptStreams{link: link}}
}

// PrivateDialOptions reach a [PrivateServer]. The key travels as the authority, which costs a call nothing.
func PrivateDialOptions(key string) []grpc.DialOption {
	return append(DialOptions(), grpc.WithAuthority(key))
}
