package rpc

import (
	"context"
	"errors"
	"sync"

	"github.com/go-json-experiment/json"
	"google.golang.org/grpc"

	"github.com/ael-lang/ael/schemas/run"
	pb "github.com/ael-lang/ael/schemas/run/runnerpb"
)

// NewClient returns the Runner at the other end of a link. It passes each
// credential on, which only a [PrivateServer] believes.
func NewClient(link grpc.ClientConnInterface) run.Runner {
	return client{remote: pb.NewRunnerClient(link)}
}

type client struct {
	remote pb.RunnerClient
	// kept is nil unless the other end is a [PrivateServer].
	kept *keptStreams
}

func (c client) Identify(ctx context.Context, caller run.Credential) (*run.Identity, error) {
	who, err := c.remote.Identify(relay(ctx, caller), &pb.Nothing{})
	if err != nil {
		return nil, FromStatus(ctx, err)
	}
	return &run.Identity{Name: who.GetName(), Tenant: who.GetTenant(), MaxInput: run.Size(who.GetMaxInput())}, nil
}

func (c client) List(ctx context.Context, caller run.Credential) ([]run.Callable, error) {
	list, err := c.remote.List(relay(ctx, caller), &pb.Nothing{})
	if err != nil {
		return nil, FromStatus(ctx, err)
	}
	callables := make([]run.Callable, len(list.GetCalls()))
	for i, each := range list.GetCalls() {
		if err := json.Unmarshal([]byte(each.GetDetails()), &callables[i]); err != nil {
			return nil, err
		}
	}
	return callables, nil
}

func (c client) Watch(ctx context.Context, caller run.Credential, changed func()) error {
	stream, err := c.remote.Watch(relay(ctx, caller), &pb.Nothing{})
	for err == nil {
		if _, err = stream.Recv(); err == nil {
			changed()
		}
	}
	return FromStatus(ctx, err)
}

func (c client) Run(ctx context.Context, request *run.Request, live run.Live) (*run.Envelope, error) {
	sent := requestToProto(request)
	unheard := live.Events == nil && !live.AwaitsOutcome
	if !c.fitsKept(sent, live) && unheard && live.Controls == nil && live.Approve == nil {
		envelope, err := c.remote.Run(relay(ctx, request.Caller), sent)
		return envelopeFromProto(envelope), FromStatus(ctx, err)
	}
	first := &pb.Control{Kind: &pb.Control_Run{Run: sent}, CanApprove: live.Approve != nil, Quiet: live.Events == nil, WantsId: live.AwaitsOutcome}
	if unheard || request.Outlives() {
		return c.interact(ctx, request.Caller, first, live)
	}
	return c.interactToTheEnd(ctx, request.Caller, first, live)
}

// fitsKept holds for a run to which its caller has nothing more to say.
func (c client) fitsKept(request *pb.Request, live run.Live) bool {
	return c.kept != nil && request != nil && request.GetWindow() == nil && live.Controls == nil && live.Approve == nil
}

// interactToTheEnd cancels by id rather than by hanging up, so that the envelope still arrives.
func (c client) interactToTheEnd(ctx context.Context, caller run.Credential, first *pb.Control, live run.Live) (*run.Envelope, error) {
	link, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	accepted := make(chan string, 1)
	defer context.AfterFunc(ctx, func() {
		select {
		case id := <-accepted:
			// A run that is not found has just ended, and its envelope is on the way.
			if err := c.Cancel(link, caller, id); err != nil && !errors.Is(err, run.ErrNotFound) {
				hangUp()
			}
		case <-link.Done():
		}
	})()
	events := live.Events
	live.Events = func(event run.Event) {
		if event.Kind == run.EventAccepted {
			offer(link, accepted, string(event.Data))
		}
		if events != nil {
			events(event)
		}
	}
	return c.interact(link, caller, first, live)
}

func (c client) Attach(ctx context.Context, caller run.Credential, id string, live run.Live) (*run.Envelope, error) {
	first := &pb.Control{Kind: &pb.Control_Attach{Attach: &pb.RunID{Id: valid(id)}}, Quiet: live.Events == nil}
	return c.interact(ctx, caller, first, live)
}

func (c client) interact(ctx context.Context, caller run.Credential, first *pb.Control, live run.Live) (*run.Envelope, error) {
	if c.fitsKept(first.GetRun(), live) {
		return c.kept.run(ctx, caller, first, live.Events)
	}
	ctx, hangUp := context.WithCancel(relay(ctx, caller))
	defer hangUp()
	stream, err := c.remote.Interact(ctx)
	if err != nil {
		return nil, FromStatus(ctx, err)
	}
	var sending sync.Mutex
	send := func(control *pb.Control) {
		sending.Lock()
		defer sending.Unlock()
		_ = stream.Send(control) // Recv says why a send failed.
	}
	send(first)
	if live.Controls != nil {
		go sendControls(ctx, live.Controls, send)
	}
	return follow(ctx, stream, live.Events, func(question string) {
		send(&pb.Control{Kind: &pb.Control_Approve{Approve: live.Approve != nil && live.Approve(ctx, question)}})
	})
}

// follow reads one run's events, up to its outcome.
func follow(ctx context.Context, stream interface{ Recv() (*pb.Event, error) }, events func(run.Event), answer func(question string)) (*run.Envelope, error) {
	for {
		received, err := stream.Recv()
		if err != nil {
			return nil, FromStatus(ctx, err)
		}
		switch kind := received.GetKind().(type) {
		case *pb.Event_Outcome:
			return envelopeFromProto(kind.Outcome), nil
		case *pb.Event_Question:
			go answer(kind.Question)
		default:
			if event := eventFromProto(received); event.Kind != "" && events != nil {
				events(event)
			}
		}
	}
}

func sendControls(ctx context.Context, controls <-chan run.Control, send func(*pb.Control)) {
	for {
		select {
		case control, open := <-controls:
			if !open {
				send(&pb.Control{Kind: &pb.Control_EndInput{EndInput: &pb.Nothing{}}})
				return
			}
			send(controlToProto(control))
		case <-ctx.Done():
			return
		}
	}
}

func (c client) Cancel(ctx context.Context, caller run.Credential, id string) error {
	_, err := c.remote.Cancel(relay(ctx, caller), &pb.RunID{Id: valid(id)})
	return FromStatus(ctx, err)
}

func (c client) Get(ctx context.Context, caller run.Credential, id string) (*run.Record, error) {
	record, err := c.remote.Get(relay(ctx, caller), &pb.RunID{Id: valid(id)})
	if err != nil {
		return nil, FromStatus(ctx, err)
	}
	return new(recordFromProto(record)), nil
}

func (c client) Recent(ctx context.Context, caller run.Credential, count int) ([]run.Record, error) {
	received, err := c.remote.Recent(relay(ctx, caller), &pb.RecentRequest{Count: int32(count)})
	if err != nil {
		return nil, FromStatus(ctx, err)
	}
	records := make([]run.Record, len(received.GetRuns()))
	for i, each := range received.GetRuns() {
		records[i] = recordFromProto(each)
	}
	return records, nil
}
