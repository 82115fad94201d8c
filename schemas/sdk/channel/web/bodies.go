package web

import (
	"context"
	"io"
	"net/http"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/run"
)

// Bodies reads requests within their callers' room. The zero value is ready.
type Bodies struct{ messages.Room }

// Read reads a request's body, which counts against its caller until the request ends. Its error is a [messages.Refusal].
func (b *Bodies) Read(r *http.Request, caller *run.Identity) ([]byte, error) {
	limit := int64(caller.MaxInput) + messages.Small
	body := &heldBody{ReadCloser: r.Body, Share: messages.Share{Room: &b.Room}, caller: caller}
	defer context.AfterFunc(r.Context(), body.Release)
	// Room for a stated length is made before any of it arrives.
	if r.ContentLength <= limit {
		if err := body.Grow(caller, r.ContentLength); err != nil {
			return nil, err
		}
	}
	counted := *r
	counted.Body = body
	return readBody(&counted, limit)
}

type heldBody struct {
	io.ReadCloser
	messages.Share
	caller *run.Identity
	read   int64
}

func (h *heldBody) Read(into []byte) (int, error) {
	count, err := h.ReadCloser.Read(into)
	h.read += int64(count)
	if refusal := h.Grow(h.caller, h.read); refusal != nil {
		return 0, refusal
	}
	return count, err
}
