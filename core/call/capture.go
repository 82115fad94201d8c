package call

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/ael-lang/ael/core/call/mask"
	"github.com/ael-lang/ael/schemas/run"
)

// events passes a run's events on one at a time, from whichever goroutine.
type events struct {
	mutex sync.Mutex
	to    func(run.Event)
}

func (e *events) emit(kind run.EventKind, data []byte) {
	if e.to == nil || len(data) == 0 && kind != run.EventAnswer {
		return
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.to(run.Event{Kind: kind, Data: data})
}

type writerFunc func([]byte)

func (f writerFunc) Write(data []byte) (int, error) {
	f(data)
	return len(data), nil
}

var errOutputLimit = errors.New("the output limit was reached")

// A resultStream carries the result, so it is kept whole or the run ends.
type resultStream struct {
	limit    int
	data     []byte
	produced int64
	// live, if set, gets each piece that is kept.
	live io.Writer
}

func (s *resultStream) Write(data []byte) (int, error) {
	s.produced += int64(len(data))
	kept := data[:min(len(data), s.limit-len(s.data))]
	s.data = appendWithin(s.data, kept, s.limit)
	if s.live != nil {
		_, _ = s.live.Write(kept)
	}
	if s.overflowed() {
		return len(kept), errOutputLimit
	}
	return len(data), nil
}

func (s *resultStream) overflowed() bool { return s.produced > int64(s.limit) }

// counts describes a stream that became the result.
func (s *resultStream) counts() *run.Stream {
	return &run.Stream{Kept: int64(len(s.data)), Produced: s.produced}
}

// shown describes a stream that did not.
func (s *resultStream) shown(secrets *mask.Secrets) *run.Stream {
	if secrets.None() {
		return withText(s.counts(), s.data)
	}
	var masked bytes.Buffer
	writer := secrets.Writer(&masked)
	_, _ = writer.Write(s.data)
	if !s.overflowed() {
		_ = writer.Flush()
	}
	return withText(s.counts(), masked.Bytes())
}

// A logStream is any other stream. Past the limit, its start and end are kept.
type logStream struct {
	limit    int
	produced int64
	masked   *mask.Writer
	emit     func([]byte)
	// Once data is full, its second half is a ring whose oldest byte is at next.
	data    []byte
	next    int
	dropped int64
}

func newLogStream(limit int, secrets *mask.Secrets, events *events, kind run.EventKind) *logStream {
	s := &logStream{limit: limit, next: limit / 2, emit: func(data []byte) { events.emit(kind, data) }}
	s.masked = secrets.Writer(writerFunc(s.keep))
	return s
}

func (s *logStream) Write(data []byte) (int, error) {
	s.produced += int64(len(data))
	return s.masked.Write(data)
}

func (s *logStream) keep(data []byte) {
	fits := min(len(data), s.limit-len(s.data))
	s.data = appendWithin(s.data, data[:fits], s.limit)
	s.emit(data[:fits])
	for data = data[fits:]; len(data) > 0; {
		n := copy(s.data[s.next:], data)
		data, s.dropped = data[n:], s.dropped+int64(n)
		if s.next += n; s.next == s.limit {
			s.next = s.limit / 2
		}
	}
}

// finish ends the stream. Those who follow it live get its end now.
func (s *logStream) finish() *run.Stream {
	_ = s.masked.Flush()
	if s.dropped == 0 {
		return withText(&run.Stream{Kept: s.produced, Produced: s.produced}, s.data)
	}
	end := s.data[s.limit/2:]
	slices.Reverse(s.data[s.limit/2 : s.next])
	slices.Reverse(s.data[s.next:])
	slices.Reverse(end)
	unseen := min(s.dropped, int64(len(end)))
	if s.dropped > unseen {
		s.emit(fmt.Appendf(nil, "\n[%d bytes cut]\n", s.dropped-unseen))
	}
	s.emit(end[int64(len(end))-unseen:])
	return withText(&run.Stream{Kept: min(int64(s.limit), s.produced), Produced: s.produced}, s.data)
}

// appendWithin grows fourfold, where append's smaller steps would leave several times
// the limit behind as garbage. Room that is never written takes no memory.
func appendWithin(data, more []byte, limit int) []byte {
	if need := len(data) + len(more); need > cap(data) {
		data = append(make([]byte, 0, min(limit, max(need, 4*cap(data)))), data...)
	}
	return append(data, more...)
}

func withText(stream *run.Stream, data []byte) *run.Stream {
	if utf8.Valid(data) {
		stream.Text = new(string(data))
		return stream
	}
	stream.Bytes = data
	// Binary output is read from Bytes, so its text need only show what it is.
	stream.Text = new(strings.ToValidUTF8(string(data[:min(len(data), maxBinaryText)]), "\uFFFD"))
	return stream
}

const maxBinaryText = 4 << 20
