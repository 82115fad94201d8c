// Package relay is the ael-model helper: it launches one pack, and passes
// requests on to it. It decides nothing.
package relay

import (
	"context"
	"io"
	"math"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/ael-lang/ael/core/chat"
	"github.com/ael-lang/ael/core/packs"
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
	for request := range requests {
		if pack == nil {
			var err error
			if pack, err = launch.Start(ctx, request.Pack, optionsFor(request.Pack)); err != nil {
				return write(out, faulty(run.AsProblem(err, run.Unavailable)))
			}
			defer pack.Kill()
		}
		if err := write(out, pass(ctx, pack, request)); err != nil {
			return err
		}
	}
	return nil
}

func optionsFor(pack *packs.Installed) launch.Options {
	if pack.Kind == "tools" {
		return launch.Options{ExtraFiles: []*os.File{os.NewFile(3, "from the server"), os.NewFile(4, "to the server")}}
	}
	// With no proxy's variables, a request goes to the declared address and no other.
	return launch.Options{Env: []string{"SSL_CERT_FILE=" + os.Getenv("SSL_CERT_FILE"), "SSL_CERT_DIR=" + os.Getenv("SSL_CERT_DIR")}}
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
