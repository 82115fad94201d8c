package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/schemas/messages"
)

const (
	// longestLine holds in both directions, and counts the checksum and the newline.
	longestLine = 4096
	// framing is the most that a line adds to a message.
	framing = len("*00000000\n")
)

var errReset = errors.New("the board has reset")

// A line is a [messages.Link] that expects noise.
type line struct {
	from *bufio.Reader
	to   io.Writer
	// summed is set by a line with a checksum. From then on, all have one.
	summed atomic.Bool
	// ended is why Receive last failed for good, and resetRef the ref of the last reset.
	ended    error
	resetRef jsontext.Value
}

func newLine(port io.ReadWriter) *line {
	return &line{from: bufio.NewReaderSize(port, longestLine), to: port}
}

func (l *line) Receive(messages.Limit) ([]byte, error) {
	for {
		text, err := l.from.ReadSlice('\n')
		// A line that settles or changes speed gives bytes that are not text.
		text = bytes.TrimFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
		meant, long := bytes.HasPrefix(text, []byte("{")), errors.Is(err, bufio.ErrBufferFull)
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = l.from.ReadSlice('\n')
		}
		switch {
		case err != nil:
			// Wrapped, it is never taken for a client that has only stopped talking.
			l.ended = fmt.Errorf("the device has gone: %w", err)
			return nil, l.ended
		case !meant: // A boot loader's or a log's line.
		case long:
			return nil, messages.Refusef(messages.TooLarge, "a line has at most %d bytes", longestLine).WithHint("nothing ran; send less")
		default:
			if message, err := l.accept(bytes.Clone(text)); message != nil || err != nil {
				return message, err
			}
		}
	}
}

// accept gives neither a message nor an error for our own reply, which a board that echoes would have answered for ever.
func (l *line) accept(text []byte) ([]byte, error) {
	message, summed := text, false
	if at := len(text) - len("*00000000"); at > 0 && text[at] == '*' && text[at-1] == '}' && text[len(text)-1] != '}' {
		if message, summed = text[:at], true; !bytes.EqualFold(text[at:], checksum(message)) {
			return nil, damaged("the checksum is wrong")
		}
	}
	var members map[string]jsontext.Value
	if json.Unmarshal(message, &members) != nil {
		return nil, damaged("the line is not a JSON object")
	}
	switch {
	case slices.ContainsFunc([]string{"outcome", "error", "event", "calls"}, func(name string) bool { return members[name] != nil }):
		return nil, nil
	case string(members["reset"]) == "true":
		l.summed.Store(summed)
		l.resetRef, l.ended = members["ref"], errReset
		return nil, errReset
	case summed:
		l.summed.Store(true)
	case l.summed.Load():
		return nil, damaged("the checksum is missing")
	}
	if members["window"] != nil || string(members["events"]) == "true" {
		return nil, messages.Refusef(messages.BadRequest, "a gateway carries no events and no live terminal").WithHint("nothing ran; leave out events and window")
	}
	return message, nil
}

func damaged(why string) error {
	return messages.Refusef(messages.BadRequest, "%s", why).WithHint("nothing ran; send it again")
}

func checksum(message []byte) []byte { return fmt.Appendf(nil, "*%08x", crc32.ChecksumIEEE(message)) }

func (l *line) announceReset() {
	if l.ended = nil; l.resetRef == nil {
		l.resetRef = jsontext.Value("null")
	}
	// The empty line ends whatever half of a reply the board woke up in.
	_, _ = l.to.Write([]byte("\n"))
	_ = l.Send(fmt.Appendf(nil, `{"ref":%s,"event":"reset"}`, l.resetRef)) // If the device has gone, the next read says so.
}

func (l *line) Send(message []byte) error {
	if len(message) == 0 {
		return nil
	}
	if len(message)+framing > longestLine {
		_, ref, _ := messages.Cut(message, "ref")
		if len(ref) > refRoom {
			ref = []byte("null")
		}
		refusal := messages.Refusef(messages.TooLarge, "the reply is longer than a line, which has at most %d bytes", longestLine)
		message = fmt.Appendf(nil, `{"ref":%s,"error":%s}`, ref, messages.Marshal(refusal))
	}
	if l.summed.Load() {
		message = append(message, checksum(message)...)
	}
	for message = append(message, '\n'); len(message) > 0; { // A port may take less than it is given.
		count, err := l.to.Write(message)
		if err != nil {
			return err
		}
		message = message[count:]
	}
	return nil
}
