package web

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/ael-lang/ael/schemas/messages"
)

// Patience is how long a client may take over its headers, or over each
// [Stride] of what it sends or is sent.
const (
	Patience = 10 * time.Second
	Stride   = 128 << 10
)

// paced drops a client that stalls or trickles, however long its run lasts.
func paced(next http.Handler, patience time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		writer := &pacedWriter{w, http.NewResponseController(w), patience}
		if r.ContentLength != 0 {
			// This also bounds the server's own reading of a body that was refused.
			wait := func() { _ = writer.control.SetReadDeadline(time.Now().Add(patience)) }
			wait()
			// The server goes on using the original, to know what became of its body.
			r = r.WithContext(r.Context())
			r.Body = &pacedBody{OnEachStride(r.Body, wait), r.Body, writer.control}
		}
		next.ServeHTTP(writer, r)
		// The server has yet to send what is buffered.
		_ = writer.control.SetWriteDeadline(time.Now().Add(2 * patience))
	})
}

type pacedWriter struct {
	http.ResponseWriter
	control  *http.ResponseController
	patience time.Duration
}

func (w *pacedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *pacedWriter) Write(data []byte) (int, error) {
	return WritePaced(w.ResponseWriter, w.control.SetWriteDeadline, w.patience, data)
}

func (w *pacedWriter) FlushError() error {
	_ = w.control.SetWriteDeadline(time.Now().Add(w.patience))
	defer func() { _ = w.control.SetWriteDeadline(time.Time{}) }()
	return w.control.Flush()
}

func (w *pacedWriter) Flush() { _ = w.FlushError() }

// WritePaced writes data, allowing patience for each [Stride] of it.
func WritePaced(w io.Writer, setDeadline func(time.Time) error, patience time.Duration, data []byte) (int, error) {
	// In HTTP/2 a deadline that is left set ends even a stream that is not writing.
	defer func() { _ = setDeadline(time.Time{}) }()
	written := 0
	for {
		_ = setDeadline(time.Now().Add(patience))
		count, err := w.Write(data[written:min(written+Stride, len(data))])
		if written += count; err != nil || written == len(data) {
			return written, err
		}
	}
}

type pacedBody struct {
	io.Reader
	io.Closer
	control *http.ResponseController
}

func (b *pacedBody) Read(into []byte) (int, error) {
	count, err := b.Reader.Read(into)
	if errors.Is(err, io.EOF) {
		_ = b.control.SetReadDeadline(time.Time{})
	}
	return count, err
}

// OnEachStride calls moved whenever another [Stride] has been read.
func OnEachStride(from io.Reader, moved func()) io.Reader { return &strides{from: from, moved: moved} }

type strides struct {
	from  io.Reader
	moved func()
	read  int
}

func (s *strides) Read(into []byte) (int, error) {
	count, err := s.from.Read(into)
	if s.read += count; s.read >= Stride {
		s.read = 0
		s.moved()
	}
	return count, err
}

// readBody reads a body of at most limit bytes. Its error is a [messages.Refusal].
func readBody(r *http.Request, limit int64) ([]byte, error) {
	if encoding := r.Header.Get("Content-Encoding"); !slices.Contains([]string{"", "identity"}, encoding) {
		return nil, messages.Refusef(messages.BadRequest, "the body is encoded as %q", encoding).WithHint("send it uncompressed")
	}
	if r.ContentLength > limit {
		return nil, messages.Oversized("body", limit)
	}
	body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	_, err := body.ReadFrom(io.LimitReader(r.Body, limit+1))
	refusal, refused := errors.AsType[*messages.Refusal](err)
	switch {
	case refused:
		return nil, refusal
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, messages.Refusef(messages.TooSlow, "the body did not arrive in time")
	case err != nil:
		return nil, messages.Refusef(messages.BadRequest, "cannot read the body: %v", err)
	case int64(body.Len()) > limit:
		return nil, messages.Oversized("body", limit)
	}
	return body.Bytes(), nil
}
