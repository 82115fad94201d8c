package agent

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/schemas/run"
)

// A Link carries runs between two processes, any number at once and in both directions.
// The one that runs a component asks back, within that run, for what the component sends.
type Link struct {
	in  *bufio.Reader
	out io.Writer
	// hangUp makes reading and writing fail.
	hangUp  func()
	writing sync.Mutex
	// gone is closed when nothing more will come.
	gone chan struct{}
	// turn holds the right to read while nobody has it, and standing says that a standby is due.
	turn     chan struct{}
	standing atomic.Bool
	handle   Handler
	handlers sync.WaitGroup

	mutex    sync.Mutex
	lastID   uint64
	asked    map[uint64]*question
	answered map[uint64]*answering
}

// A Handler does what a link is asked. Back leads to the asker.
type Handler func(ctx context.Context, request *run.Request, live run.Live, back Carrier) *run.Envelope

type question struct {
	ctx  context.Context
	back Carrier
	// sending keeps a cancellation from overtaking the request.
	sending sync.Mutex
	// frames has room for the one event that may be under way, and the envelope.
	frames chan *frame
}

type answering struct {
	cancel context.CancelFunc
	taken  chan struct{}
}

// A frame is about the question ID of whichever side asked it. It has one of the fields from Request on.
type frame struct {
	ID uint64 `json:"id"`
	// Within is the other side's question that a request belongs to.
	Within   uint64        `json:"within,omitzero"`
	Nanos    int64         `json:"nanos,omitzero"`
	Request  *header       `json:"request,omitzero"`
	Cancel   bool          `json:"cancel,omitzero"`
	Taken    bool          `json:"taken,omitzero"`
	Event    run.EventKind `json:"event,omitzero"`
	Envelope *run.Envelope `json:"envelope,omitzero"`
	// data is the input, the event's data or the result. It travels as it is.
	data []byte
}

// NewLink makes a link, which works while [Link.Serve] runs.
func NewLink(in io.Reader, out io.Writer, hangUp func()) *Link {
	return &Link{
		in: bufio.NewReader(eager(in)), out: out, hangUp: hangUp, gone: make(chan struct{}), turn: make(chan struct{}, 1),
		asked: map[uint64]*question{}, answered: map[uint64]*answering{},
	}
}

func (l *Link) write(f *frame) error {
	head, err := json.Marshal(f, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	whole := make([]byte, 0, 8+len(head)+len(f.data))
	whole = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(whole, uint32(len(head))), uint32(len(f.data)))
	whole = append(append(whole, head...), f.data...)
	l.writing.Lock()
	defer l.writing.Unlock()
	_, err = l.out.Write(whole)
	return err
}

func (l *Link) read() (*frame, error) {
	const largest = 1 << 30
	var sizes [8]byte
	if _, err := io.ReadFull(l.in, sizes[:]); err != nil {
		return nil, err
	}
	head, data := int64(binary.BigEndian.Uint32(sizes[:])), int64(binary.BigEndian.Uint32(sizes[4:]))
	if head+data > largest {
		return nil, errors.New("the frame is too large")
	}
	whole := make([]byte, head+data)
	if _, err := io.ReadFull(l.in, whole); err != nil {
		return nil, err
	}
	f := &frame{data: whole[head:]}
	return f, json.Unmarshal(whole[:head], f)
}

// Serve reads until the link ends, and then stops and waits for what it was asked.
// With no handler, the other side can ask only within this side's questions.
func (l *Link) Serve(handle Handler) {
	l.handle = handle
	l.turn <- struct{}{}
	go l.attend()
	<-l.gone
	l.mutex.Lock()
	for _, each := range l.answered {
		each.cancel()
	}
	l.mutex.Unlock()
	l.handlers.Wait()
}

// Gone says whether the link has ended.
func (l *Link) Gone() bool {
	select {
	case <-l.gone:
		return true
	default:
		return false
	}
}

// dispatch drops a frame that is late or repeated, since its question is no longer known.
// For a request it gives the work, and whether the link has nothing else under way.
func (l *Link) dispatch(f *frame) (work func(), alone bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	switch q, a := l.asked[f.ID], l.answered[f.ID]; {
	case f.Request != nil && a == nil:
		ctx, handle := context.Background(), l.handle
		if outer := l.asked[f.Within]; outer != nil && outer.back != nil {
			ctx, handle = outer.ctx, func(ctx context.Context, request *run.Request, live run.Live, _ Carrier) *run.Envelope {
				return outer.back(ctx, request, live)
			}
		} else if handle == nil {
			handle = refuseStray
		}
		a = &answering{taken: make(chan struct{}, 1)}
		if f.Nanos != 0 {
			ctx, a.cancel = withTimeout(ctx, time.Duration(f.Nanos))
		} else {
			ctx, a.cancel = context.WithCancel(ctx)
		}
		l.answered[f.ID] = a
		l.handlers.Add(1)
		return func() { l.answer(ctx, f, a, handle) }, len(l.asked)+len(l.answered) == 1
	case f.Cancel && a != nil:
		a.cancel()
	case f.Taken && a != nil && len(a.taken) == 0:
		a.taken <- struct{}{}
	case (f.Event != "" || f.Envelope != nil) && q != nil && len(q.frames) < cap(q.frames):
		q.frames <- f
	}
	return nil, false
}

func refuseStray(context.Context, *run.Request, run.Live, Carrier) *run.Envelope {
	return run.Ending(run.Problemf(run.Cancelled, "the run that asks for this has ended"))
}

func (l *Link) answer(ctx context.Context, f *frame, a *answering, handle Handler) {
	defer l.handlers.Done()
	defer a.cancel()
	// Waiting until each event has been taken is what lets a slow reader slow its writer.
	events := func(event run.Event) {
		if ctx.Err() == nil && l.write(&frame{ID: f.ID, Event: event.Kind, data: event.Data}) == nil {
			go l.attend()
			select {
			case <-a.taken:
			case <-ctx.Done():
			}
		}
	}
	envelope := *handle(ctx, f.Request.request(f.data), run.Live{Events: events}, func(ctx context.Context, request *run.Request, live run.Live) *run.Envelope {
		return l.ask(ctx, f.ID, request, live, nil)
	})
	l.mutex.Lock()
	delete(l.answered, f.ID)
	l.mutex.Unlock()
	result := envelope.Result
	envelope.Result, envelope.Stderr = nil, nil // The logs have gone as events.
	if l.write(&frame{ID: f.ID, Envelope: &envelope, data: result}) != nil {
		l.hangUp()
	}
}

// Ask is a [Carrier], with back for what the other side asks within this run.
func (l *Link) Ask(ctx context.Context, request *run.Request, live run.Live, back Carrier) *run.Envelope {
	return l.ask(ctx, 0, request, live, back)
}

// stopPatience is how long the other side has to end a run that was cancelled. Then it is taken for frozen.
const stopPatience = 5 * time.Second

func (l *Link) ask(ctx context.Context, within uint64, request *run.Request, live run.Live, back Carrier) *run.Envelope {
	if ctx.Err() != nil {
		return run.Ending(run.Problemf(run.Cancelled, "it was cancelled before it was sent"))
	}
	q := &question{ctx: ctx, back: back, frames: make(chan *frame, 2)}
	first := &frame{Within: within, Request: headerOf(request), data: request.Input}
	if deadline, has := ctx.Deadline(); has && within == 0 { // The other side has the deadline of a run that it asked for.
		first.Nanos = max(1, int64(time.Until(deadline)))
	}
	l.mutex.Lock()
	l.lastID++
	first.ID, l.asked[l.lastID] = l.lastID, q
	l.mutex.Unlock()
	defer func() {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		delete(l.asked, first.ID)
	}()
	q.sending.Lock()
	defer context.AfterFunc(ctx, func() {
		if within == 0 {
			time.AfterFunc(stopPatience, func() { l.dropIfSilent(first.ID) })
		}
		q.sending.Lock()
		defer q.sending.Unlock()
		_ = l.write(&frame{ID: first.ID, Cancel: true})
	})()
	err := l.write(first)
	if q.sending.Unlock(); err != nil {
		return run.Ending(run.Problemf(run.Unavailable, "its process ended before the value reached it").Hintf("nothing ran, so try again"))
	}
	envelope := l.follow(q, live)
	if deadline, has := ctx.Deadline(); has && time.Until(deadline) <= 0 {
		<-ctx.Done() // The other side's timer can fire first, and the asker reads the reason from ctx.
	}
	return envelope
}

func (l *Link) dropIfSilent(id uint64) {
	l.mutex.Lock()
	q := l.asked[id]
	l.mutex.Unlock()
	if q != nil && len(q.frames) == 0 {
		l.hangUp()
	}
}

func (l *Link) follow(q *question, live run.Live) *run.Envelope {
	for {
		f := l.next(q)
		if f == nil {
			return run.Ending(run.Problemf(run.Unknown, "its process ended while it had the value").Hintf("it may have been handled, in whole or in part"))
		}
		if f.Envelope != nil {
			if len(f.data) > 0 {
				f.Envelope.Result = f.data
			}
			return restored(f.Envelope)
		}
		if live.Events != nil {
			live.Events(run.Event{Kind: f.Event, Data: f.data})
		}
		_ = l.write(&frame{ID: f.ID, Taken: true}) // If the link has ended, the next turn says so.
	}
}
