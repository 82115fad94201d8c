package rpc

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/linepb"
	pb "github.com/ael-lang/ael/schemas/run/runnerpb"
)

// Serve performs the runs that come on a line, until it ends or stays idle.
func (l *Line) Serve(runner run.Runner, caller run.Credential) {
	ctx, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	reply := func(reply *linepb.Reply) {
		if l.write(reply) != nil {
			hangUp()
		}
	}
	events := func(event run.Event) {
		if event.Kind != run.EventAccepted { // The caller chose the id.
			reply(eventReply(eventToProto(event)))
		}
	}
	reply(&linepb.Reply{Kind: &linepb.Reply_Ready{Ready: &pb.Nothing{}}})
	answered := ""
	for control := new(pb.Control); ctx.Err() == nil && l.await(control) == nil; {
		request, err := requestFromProto(control.GetRun(), caller, "")
		if err == nil && request.Delegation == nil {
			err = run.Problemf("", "a line takes only delegated runs").Hintf("use ael.v1.Runner")
		}
		if err != nil {
			reply(refusalReply(statusOf(codes.InvalidArgument, err)))
			continue
		}
		var live run.Live
		if !control.GetQuiet() {
			live.Events = events
		}
		request.Delegation.Received = answered
		if envelope, err := runner.Run(ctx, request, live); err != nil {
			reply(refusalReply(Status(err)))
		} else {
			answered = envelope.ID
			reply(outcomeReply(envelope))
		}
	}
	if ctx.Err() == nil { // Else an answer was lost, and this would say that its run was not taken.
		reply(&linepb.Reply{Kind: &linepb.Reply_Closed{Closed: &pb.Nothing{}}})
	}
}

// Refuse tells the core why its line did not open.
func (l *Line) Refuse(problem *run.Problem) {
	_ = l.write(outcomeReply(Unsent(problem))) // The core may have given up.
}

func eventReply(event *pb.Event) *linepb.Reply {
	return &linepb.Reply{Kind: &linepb.Reply_Event{Event: event}}
}

func outcomeReply(envelope *run.Envelope) *linepb.Reply {
	return eventReply(&pb.Event{Kind: &pb.Event_Outcome{Outcome: EnvelopeToProto(envelope)}})
}

func refusalReply(refusal error) *linepb.Reply {
	data, _ := proto.Marshal(status.Convert(refusal).Proto()) // Its texts have been made valid.
	return &linepb.Reply{Kind: &linepb.Reply_Refusal{Refusal: data}}
}
