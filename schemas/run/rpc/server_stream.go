package rpc

import (
	"context"
	"errors"
	"io"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ael-lang/ael/schemas/run"
	pb "github.com/ael-lang/ael/schemas/run/runnerpb"
)

// An eventSender lets a run's output and its questions share a stream.
type eventSender struct {
	mutex  sync.Mutex
	stream interface{ Send(*pb.Event) error }
	// over keeps a late event out of the next run on the stream.
	over bool
}

func (e *eventSender) send(event *pb.Event) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.over {
		return io.EOF
	}
	e.over = event.GetOutcome() != nil
	return e.stream.Send(event)
}

func (e *eventSender) event(event run.Event) {
	_ = e.send(eventToProto(event)) // A failed send ends the stream's context.
}

// listener sends the events that were asked for.
func (e *eventSender) listener(asked *pb.Control) (live run.Live) {
	switch {
	case !asked.GetQuiet():
		live.Events = e.event
	case asked.GetWantsId():
		live.WholeResult, live.Events = true, func(event run.Event) {
			if event.Kind == run.EventAccepted {
				e.event(event)
			}
		}
	}
	return live
}

func (e *eventSender) finish(envelope *pb.Envelope, err error) error {
	if err != nil {
		return err
	}
	return e.send(&pb.Event{Kind: &pb.Event_Outcome{Outcome: envelope}})
}

func (s *server) Interact(stream pb.Runner_InteractServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	// Input typed ahead waits here, so that an approval behind it is still read.
	controls, approvals := make(chan run.Control, 64), make(chan bool, 1)
	go receiveControls(stream, controls, approvals)

	events := &eventSender{stream: stream}
	live := events.listener(first)
	if first.GetCanApprove() {
		live.Approve = approver(events, approvals)
	}
	if first.GetAttach() != nil || first.GetRun().GetWindow() != nil {
		live.Controls = controls
	}
	switch {
	case first.GetRun() != nil:
		return events.finish(s.run(stream.Context(), first.GetRun(), live))
	case first.GetAttach() != nil:
		return events.finish(s.attach(stream.Context(), first.GetAttach(), live))
	}
	return status.Error(codes.InvalidArgument, "the first message must be run or attach")
}

// approver asks one question at a time, since a reply does not say which it answers.
func approver(events *eventSender, approvals <-chan bool) func(context.Context, string) bool {
	var asking sync.Mutex
	abandoned := false
	return func(ctx context.Context, question string) bool {
		asking.Lock()
		defer asking.Unlock()
		if abandoned || events.send(&pb.Event{Kind: &pb.Event_Question{Question: valid(question)}}) != nil {
			return false
		}
		select {
		case approved := <-approvals:
			return approved
		case <-ctx.Done():
			abandoned = true // Its late reply must not approve the next question.
			return false
		}
	}
}

func receiveControls(stream pb.Runner_InteractServer, controls chan<- run.Control, approvals chan<- bool) {
	defer close(approvals)
	ended := false
	for {
		sent, err := stream.Recv()
		// A broken link is not the end of input: a detached session waits for its caller to return.
		if errors.Is(err, io.EOF) || sent.GetEndInput() != nil {
			if !ended {
				close(controls)
			}
			ended = true
		}
		if err != nil {
			return
		}
		switch sent.GetKind().(type) {
		case *pb.Control_Approve:
			offer(stream.Context(), approvals, sent.GetApprove())
		case *pb.Control_Keys, *pb.Control_Line, *pb.Control_Resize:
			if !ended {
				offer(stream.Context(), controls, controlFromProto(sent))
			}
		}
	}
}

func offer[T any](ctx context.Context, to chan<- T, value T) {
	select {
	case to <- value:
	case <-ctx.Done():
	}
}
