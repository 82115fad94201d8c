// Package relay is the ael-model helper: it launches one pack in its box, and passes
// requests on to it. It decides nothing.
package relay

import (
	"context"
	"io"
	"math"
	"os"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/ael-lang/ael/core/chat"
	"github.com/ael-lang/ael/core/packs/launch"
	"github.com/ael-lang/ael/schemas/run"
	pb "github.com/ael-lang/ael/schemas/sdk/modelpb"
)

// Serve answers each request in turn. The end of the input ends it at once.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, hangUp := context.WithCancel(ctx)
	requests := make(chan chat.Request)
	go func() {
		defer close(requests)
		defer hangUp()
		for decoder := jsontext.NewDecoder(in); ; {
			var request chat.Request
			if json.UnmarshalDecode(decoder, &request) != nil {
				return
			}
			requests <- request
		}
	}()
	var pack *launch.Pack
	var unreached atomic.Pointer[error]
	for request := range requests {
		if pack == nil {
			var err error
			if pack, err = launch.Start(ctx, request.Start.Pack, optionsFor(request.Start, &unreached)); err != nil {
				return write(out, faulty(run.AsProblem(err, run.Unavailable)))
			}
			defer pack.Kill()
		}
		reply := pass(ctx, pack, request)
		// In its box, the pack sees a connection that broke where in truth none was made.
		if why := unreached.Swap(nil); why != nil && reply.GetFault() != nil {
			reply = faulty(run.Problemf(run.Unavailable, "cannot reach the model: %v", *why).Hintf("start the server, or correct the model's url"))
		}
		if err := write(out, reply); err != nil {
			return err
		}
	}
	return nil
}

func optionsFor(confined *chat.Confined, unreached *atomic.Pointer[error]) launch.Options {
	options := launch.Options{Box: &confined.Box, Env: confined.Env, Unreached: func(err error) { unreached.Store(&err) }}
	if confined.Pack.Kind == "tools" {
		options.Stdin, options.Reply = os.NewFile(3, "from the server"), os.NewFile(4, "to the server")
	}
	return options
}

func pass(ctx context.Context, pack *launch.Pack, request chat.Request) *pb.Reply {
	service, body := pb.Tools_ServiceDesc.ServiceName, proto.Message(&pb.Use{})
	if request.Method == "Complete" {
		service, body = pb.Model_ServiceDesc.ServiceName, &pb.Turn{}
	}
	reply := &pb.Reply{}
	err := protojson.Unmarshal(request.Body, body)
	if err == nil {
		err = pack.Conn.Invoke(ctx, "/"+service+"/"+request.Method, body, reply, grpc.MaxCallRecvMsgSize(math.MaxInt32))
	}
	if err != nil {
		problem := pack.Fault("failed: %s", status.Convert(err).Message())
		problem.Outcome = run.Failed
		return faulty(problem)
	}
	return reply
}

func faulty(problem *run.Problem) *pb.Reply {
	return &pb.Reply{Fault: &pb.Fault{Outcome: string(problem.Outcome), Message: problem.Message, Hint: problem.Hint}}
}

func write(out io.Writer, reply *pb.Reply) error {
	text, err := protojson.Marshal(reply)
	if err == nil {
		_, err = out.Write(append(text, '\n'))
	}
	return err
}
