package rpc

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/linepb"
	pb "github.com/ael-lang/ael/schemas/run/runnerpb"
)

// Lines are a core's lines to one worker.
type Lines struct {
	Socket LineSocket

	mutex sync.Mutex
	idle  []*Line
}

const mostIdleLines = 64

// Fits says whether a delegated run can go on a line: it is small, it is waited for, and nobody types to it.
func (ls *Lines) Fits(request *run.Request) bool {
	return ls.Socket.Address != "" && !request.Detach && request.Window == nil &&
		request.Size() < largestOnLine/4 && len(request.Delegation.Files) < 1000
}

// errNotTaken is certain: the worker does not have the request, and never will.
var errNotTaken = errors.New("the line was closed")

// Run is [run.Runner.Run] for a run that [Lines.Fits]. It may wait for a line until the run's time is up
// or sending ends. An envelope that is not started says that it got none.
func (ls *Lines) Run(ctx, sending context.Context, request *run.Request, live run.Live) (*run.Envelope, error) {
	expires := time.Now().Add(time.Duration(request.Delegation.Remaining))
	for {
		l := ls.take()
		fresh := l == nil
		if fresh {
			var problem *run.Problem
			if l, problem = ls.open(sending, expires); problem != nil {
				return Unsent(problem), nil
			}
		}
		request.Delegation.Remaining = run.Duration(time.Until(expires))
		keep := context.AfterFunc(ctx, l.Close)
		last, err := l.exchange(request, live)
		if !keep() || err != nil || !ls.put(l) {
			l.Close()
		}
		switch {
		case errors.Is(err, errNotTaken) && fresh:
			return Unsent(brokenLine(err)), nil
		case errors.Is(err, errNotTaken): // It ended while it was idle.
		case err != nil && ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			return nil, err
		case last.GetEvent() != nil:
			return envelopeFromProto(last.GetEvent().GetOutcome()), nil
		default:
			return nil, refusalFrom(ctx, last.GetRefusal())
		}
	}
}

func (ls *Lines) take() (l *Line) {
	ls.mutex.Lock()
	defer ls.mutex.Unlock()
	if last := len(ls.idle) - 1; last >= 0 {
		l, ls.idle = ls.idle[last], ls.idle[:last]
	}
	return l
}

func (ls *Lines) put(l *Line) (kept bool) {
	ls.mutex.Lock()
	defer ls.mutex.Unlock()
	if kept = len(ls.idle) < mostIdleLines; kept {
		ls.idle = append(ls.idle, l)
	}
	return kept
}

// Idle says whether a line is open, and has no run.
func (ls *Lines) Idle() bool {
	ls.mutex.Lock()
	defer ls.mutex.Unlock()
	return len(ls.idle) > 0
}

// Close comes after the last run.
func (ls *Lines) Close() {
	for l := ls.take(); l != nil; l = ls.take() {
		l.Close()
	}
}

func (ls *Lines) open(ctx context.Context, expires time.Time) (*Line, *run.Problem) {
	ctx, stop := context.WithDeadline(ctx, expires)
	defer stop()
	var reply linepb.Reply
	l, err := ls.Socket.Dial(ctx, run.Credential{})
	if err == nil {
		keep := context.AfterFunc(ctx, l.Close)
		if err = l.read(&reply, largestOnLine); keep() && reply.GetReady() != nil {
			return l, nil
		}
		l.Close()
	}
	switch refused := envelopeFromProto(reply.GetEvent().GetOutcome()); {
	case refused != nil && refused.Error != nil:
		return nil, refused.Error
	case errors.Is(ctx.Err(), context.Canceled):
		return nil, run.Problemf(run.Cancelled, "the run was cancelled before a worker had it")
	case ctx.Err() != nil:
		return nil, run.Problemf(run.Unavailable, "cannot reach the worker: it gave no answer in time").Hintf("%s", run.NoWorkerHint)
	}
	return nil, brokenLine(err)
}

func brokenLine(cause error) *run.Problem {
	return run.Problemf(run.Unavailable, "the link to the worker broke before it had the run: %v", cause).Hintf("nothing ran, so try again")
}

// Unsent is the envelope of a run that no worker got.
func Unsent(problem *run.Problem) *run.Envelope {
	envelope := &run.Envelope{Report: &run.Report{}}
	envelope.Fail(problem)
	return envelope
}

// exchange sends a request, and gives its outcome or refusal.
func (l *Line) exchange(request *run.Request, live run.Live) (*linepb.Reply, error) {
	if l.write(&pb.Control{Kind: &pb.Control_Run{Run: requestToProto(request)}, Quiet: live.Events == nil}) != nil {
		return nil, errNotTaken
	}
	for reply := new(linepb.Reply); ; {
		switch err := l.read(reply, math.MaxInt32); {
		case err != nil:
			return nil, err
		case reply.GetClosed() != nil:
			return nil, errNotTaken
		case reply.GetEvent().GetOutcome() != nil, reply.GetRefusal() != nil:
			return reply, nil
		}
		if event := eventFromProto(reply.GetEvent()); event.Kind != "" && live.Events != nil {
			live.Events(event)
		}
	}
}

func refusalFrom(ctx context.Context, data []byte) error {
	sent := status.New(codes.Unknown, "").Proto()
	if err := proto.Unmarshal(data, sent); err != nil {
		return err
	}
	return cmp.Or(FromStatus(ctx, status.ErrorProto(sent)), errors.New("the worker refused the run, and gave no reason"))
}
