package rpc

import (
	"context"
	"slices"
	"sync"

	"google.golang.org/grpc"

	"github.com/ael-lang/ael/schemas/run"
	pb "github.com/ael-lang/ael/schemas/run/runnerpb"
)

// A private link also has streams that are kept open, which spares each run the
// headers, trailers and goroutine of a gRPC call. One carries the runs of one
// credential in turn, each as Interact would: a Control, then Events up to the outcome.
// A refusal ends the stream, and so does hanging up on a run.
const keptMethod = "/ael.v1.PrivateRunner/Runs"

var keptService = grpc.ServiceDesc{
	ServiceName: "ael.v1.PrivateRunner",
	HandlerType: (*any)(nil),
	Streams: []grpc.StreamDesc{{
		StreamName: "Runs", ClientStreams: true, ServerStreams: true,
		Handler: func(s any, stream grpc.ServerStream) error {
			return s.(*server).runInTurn(servedStream{stream})
		},
	}},
}

type servedStream struct{ grpc.ServerStream }

func (s servedStream) Send(event *pb.Event) error { return sendInPieces(s.SendMsg, event) }

func (s *server) runInTurn(stream servedStream) error {
	for {
		asked, err := receiveInPieces[pb.Control](stream.RecvMsg)
		if err != nil {
			return err
		}
		events := &eventSender{stream: stream}
		if err := events.finish(s.run(stream.Context(), asked.GetRun(), events.listener(asked))); err != nil {
			return err
		}
	}
}

const mostKept = 16

// keptStreams are the idle ones, oldest first.
type keptStreams struct {
	link  grpc.ClientConnInterface
	mutex sync.Mutex
	idle  []*keptStream
}

type keptStream struct {
	grpc.ClientStream
	caller run.Credential
	hangUp context.CancelFunc
}

func (s *keptStream) Recv() (*pb.Event, error) { return receiveInPieces[pb.Event](s.RecvMsg) }

func (k *keptStreams) run(ctx context.Context, caller run.Credential, asked *pb.Control, events func(run.Event)) (*run.Envelope, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	stream, err := k.take(caller)
	if err != nil {
		return nil, FromStatus(ctx, err)
	}
	inTime := context.AfterFunc(ctx, stream.hangUp)
	_ = sendInPieces(stream.SendMsg, asked) // Recv says why a send failed.
	envelope, err := follow(ctx, stream, events, func(string) {})
	if inTime() && err == nil {
		k.keep(stream)
	} else {
		stream.hangUp()
	}
	return envelope, err
}

func (k *keptStreams) take(caller run.Credential) (*keptStream, error) {
	if stream := k.takeIdle(caller); stream != nil {
		return stream, nil
	}
	ctx, hangUp := context.WithCancel(relay(context.Background(), caller))
	stream, err := k.link.NewStream(ctx, &keptService.Streams[0], keptMethod, grpc.ForceCodecV2(withPieces()))
	if err != nil {
		hangUp()
		return nil, err
	}
	return &keptStream{stream, caller, hangUp}, nil
}

func (k *keptStreams) takeIdle(caller run.Credential) *keptStream {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	for at, stream := range slices.Backward(k.idle) {
		if stream.caller == caller {
			k.idle = slices.Delete(k.idle, at, at+1)
			return stream
		}
	}
	return nil
}

func (k *keptStreams) keep(stream *keptStream) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.idle = append(k.idle, stream); len(k.idle) > mostKept {
		k.idle[0].hangUp()
		k.idle = slices.Delete(k.idle, 0, 1)
	}
}
