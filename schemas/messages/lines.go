package messages

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// A Link carries whole messages.
type Link interface {
	// Receive returns the next message, which the caller may keep. A [Refusal]
	// means that one was dropped, of which it may return the start, and [io.EOF] itself that the client has said
	// all it will, but may still be listening.
	Receive(limit Limit) ([]byte, error)
	// Send is never called concurrently, and may append to message. An empty
	// message sends nothing, but fails if the client is known to have gone.
	Send(message []byte) error
}

// Lines is a [Link] with one message to a line. Empty lines are skipped.
func Lines(from io.Reader, to io.Writer) Link {
	return &lines{from: bufio.NewReaderSize(from, Small), to: to}
}

type lines struct {
	from *bufio.Reader
	to   io.Writer
}

func (l *lines) Receive(limit Limit) ([]byte, error) {
	for {
		line, err := l.readLine(limit)
		// PowerShell starts what it pipes with a byte order mark.
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if len(line) > 0 && (err == nil || errors.Is(err, io.EOF)) {
			return line, nil
		}
		if err != nil {
			return line, err
		}
	}
}

func (l *lines) readLine(limit Limit) ([]byte, error) {
	part, err := l.from.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return bytes.Clone(part), err
	}
	begun := false
	return Gather(limit, func() ([]byte, bool, error) {
		if begun {
			part, err = l.from.ReadSlice('\n')
		}
		begun = true
		return part, errors.Is(err, bufio.ErrBufferFull), err
	})
}

func (l *lines) Send(message []byte) error {
	if len(message) > 0 {
		message = append(message, '\n')
	}
	_, err := l.to.Write(message)
	return err
}
