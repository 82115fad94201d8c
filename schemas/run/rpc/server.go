package rpc

import (
	"context"

	"github.com/go-json-experiment/json"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"github.com/ael-lang/ael/schemas/run"
	pb "github.com/ael-lang/ael/schemas/run/runnerpb"
)

// Register serves runner to outside clients, who are known by what they have
// [Presented]. Reports go in the trailers as well.
func Register(registrar grpc.ServiceRegistrar, runner run.Runner) {
	pb.RegisterRunnerServer(registrar, &server{runner: runner, caller: Presented, trailers: true})
}

type server struct {
	pb.UnimplementedRunnerServer
	runner   run.Runner
	caller   func(context.Context) run.Credential
	trailers bool
}

func (s *server) Identify(ctx context.Context, _ *pb.Nothing) (*pb.Identity, error) {
	who, err := s.runner.Identify(ctx, s.caller(ctx))
	if err != nil {
		return nil, Status(err)
	}
	return &pb.Identity{Name: valid(who.Name), Tenant: valid(who.Tenant), MaxInput: int64(who.MaxInput)}, nil
}

func (s *server) List(ctx context.Context, _ *pb.Nothing) (*pb.Callables, error) {
	callables, err := s.runner.List(ctx, s.caller(ctx))
	if err != nil {
		return nil, Status(err)
	}
	list := &pb.Callables{}
	for _, each := range callables {
		details, err := json.Marshal(each)
		if err != nil {
			return nil, Status(err)
		}
		list.Calls = append(list.Calls, &pb.Callable{Name: each.Name, Description: each.Description, Details: string(details)})
	}
	return list, nil
}

func (s *server) Watch(_ *pb.Nothing, stream pb.Runner_WatchServer) error {
	ctx := stream.Context()
	return Status(s.runner.Watch(ctx, s.caller(ctx), func() {
		_ = stream.Send(&pb.Nothing{}) // A failed send ends ctx.
	}))
}

func (s *server) Run(ctx context.Context, sent *pb.Request) (*pb.Envelope, error) {
	return s.run(ctx, sent, run.Live{})
}

func (s *server) Stream(sent *pb.Request, stream pb.Runner_StreamServer) error {
	events := &eventSender{stream: stream}
	return events.finish(s.run(stream.Context(), sent, run.Live{Events: events.event}))
}

func (s *server) Attach(sent *pb.RunID, stream pb.Runner_AttachServer) error {
	events := &eventSender{stream: stream}
	return events.finish(s.attach(stream.Context(), sent, run.Live{Events: events.event}))
}

func (s *server) Cancel(ctx context.Context, sent *pb.RunID) (*pb.Nothing, error) {
	return &pb.Nothing{}, Status(s.runner.Cancel(ctx, s.caller(ctx), sent.GetId()))
}

func (s *server) Get(ctx context.Context, sent *pb.RunID) (*pb.Record, error) {
	record, err := s.runner.Get(ctx, s.caller(ctx), sent.GetId())
	if err != nil {
		return nil, Status(err)
	}
	answer := recordToProto(record)
	if sent.GetText() {
		resultAsText(answer.GetEnvelope())
	}
	return answer, nil
}

func (s *server) Recent(ctx context.Context, sent *pb.RecentRequest) (*pb.Records, error) {
	records, err := s.runner.Recent(ctx, s.caller(ctx), int(sent.GetCount()))
	if err != nil {
		return nil, Status(err)
	}
	answer := &pb.Records{}
	for _, record := range records {
		answer.Runs = append(answer.Runs, recordToProto(&record))
	}
	return answer, nil
}

func (s *server) run(ctx context.Context, sent *pb.Request, live run.Live) (*pb.Envelope, error) {
	request, err := requestFromProto(sent, s.caller(ctx), incoming(ctx, "traceparent"))
	if err != nil {
		return nil, statusOf(codes.InvalidArgument, err)
	}
	envelope, err := s.runner.Run(ctx, request, live)
	if err != nil {
		return nil, Status(err)
	}
	return s.answer(ctx, envelope, sent.GetText() || sent.GetInputText() != ""), nil
}

func (s *server) attach(ctx context.Context, sent *pb.RunID, live run.Live) (*pb.Envelope, error) {
	envelope, err := s.runner.Attach(ctx, s.caller(ctx), sent.GetId(), live)
	if err != nil {
		return nil, Status(err)
	}
	return s.answer(ctx, envelope, sent.GetText()), nil
}

func (s *server) answer(ctx context.Context, envelope *run.Envelope, asText bool) *pb.Envelope {
	if s.trailers {
		SendReport(ctx, envelope.Report)
	}
	answer := EnvelopeToProto(envelope)
	if asText {
		resultAsText(answer)
	}
	return answer
}

func resultAsText(envelope *pb.Envelope) {
	if envelope != nil {
		envelope.Result, envelope.ResultText = nil, string(envelope.GetResult())
	}
}
