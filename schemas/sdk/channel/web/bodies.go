package web

import (
	"context"
	"io"
	"net/http"
	"sync"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/run"
)

// A caller's unanswered requests may hold mostHeld bytes, or fewestHeld of the largest bodies if that is more.
const (
	mostHeld   = 256 << 20
	fewestHeld = 4
)

// Bodies bounds the memory that one caller's requests take, on however many connections. The zero value is ready.
type Bodies struct {
	mutex sync.Mutex
	held  map[string]int64
}

// Read reads a request's body, which counts against its caller until the request ends. Its error is a [messages.Refusal].
func (b *Bodies) Read(r *http.Request, caller *run.Identity) ([]byte, error) {
	limit := int64(caller.MaxInput) + messages.Small
	body := &heldBody{ReadCloser: r.Body, bodies: b, caller: caller.Name, most: max(mostHeld, fewestHeld*limit)}
	defer func() { context.AfterFunc(r.Context(), func() { b.add(body.caller, -body.held, 0) }) }()
	// Room for a stated length is made before any of it arrives.
	if r.ContentLength <= limit {
		if err := body.hold(r.ContentLength); err != nil {
			return nil, err
		}
	}
	counted := *r
	counted.Body = body
	return readBody(&counted, limit)
}

// add changes what a caller holds, unless that would grow past most.
func (b *Bodies) add(caller string, change, most int64) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if change > 0 && b.held[caller]+change > most {
		return false
	}
	if b.held == nil {
		b.held = map[string]int64{}
	}
	if b.held[caller] += change; b.held[caller] == 0 {
		delete(b.held, caller)
	}
	return true
}

type heldBody struct {
	io.ReadCloser
	bodies           *Bodies
	caller           string
	most, held, read int64
}

func (h *heldBody) hold(size int64) error {
	if size <= h.held {
		return nil
	}
	if !h.bodies.add(h.caller, size-h.held, h.most) {
		return messages.Refusef(messages.NoRoom, "there is no room: your unanswered requests may hold %s in all", run.Size(h.most)).
			WithHint("nothing ran; send fewer large requests at once")
	}
	h.held = size
	return nil
}

func (h *heldBody) Read(into []byte) (int, error) {
	count, err := h.ReadCloser.Read(into)
	h.read += int64(count)
	if refusal := h.hold(h.read); refusal != nil {
		return 0, refusal
	}
	return count, err
}
