package soak

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/schemas/run"
)

// A line carries many runs at once, in the messages of the socket.
type line struct {
	io.Closer
	write func([]byte) error
	// waiting has a channel for the reply to each ref.
	waiting sync.Map
	ended   chan struct{}
}

func newLine(closer io.Closer, read func() ([]byte, error), write func([]byte) error) *line {
	l := &line{Closer: closer, write: write, ended: make(chan struct{})}
	go func() {
		defer close(l.ended)
		for message, err := read(); err == nil; message, err = read() {
			var head struct {
				Ref   string `json:"ref"`
				Event string `json:"event"`
			}
			if json.Unmarshal(message, &head) != nil || head.Event != "" && head.Event != "reset" {
				continue
			}
			for ref, reply := range l.waiting.Range {
				if ref == head.Ref || head.Event == "reset" {
					l.waiting.Delete(ref)
					reply.(chan []byte) <- message
				}
			}
		}
	}()
	return l
}

func (l *line) broken() bool {
	select {
	case <-l.ended:
		return true
	default:
		return false
	}
}

func linesOf(stream io.ReadWriteCloser) *line {
	reader := bufio.NewReader(stream)
	return newLine(stream, func() ([]byte, error) { return reader.ReadBytes('\n') }, func(message []byte) error {
		_, err := stream.Write(append(message, '\n'))
		return err
	})
}

func (s *site) dial(ctx context.Context, x *exchange) (*line, error) {
	switch x.channel {
	case "gateway":
		return linesOf(s.board), nil
	case "socket":
		conn, err := net.Dial("unix", s.socket)
		if err != nil {
			return nil, err
		}
		return linesOf(conn), nil
	}
	conn, _, err := websocket.Dial(ctx, "ws://"+httpAddress+"/v1/ws", &websocket.DialOptions{HTTPClient: bearer(x.Tenant).client()}) //nolint:bodyclose // The library closes it.
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(-1)
	return newLine(websocket.NetConn(context.Background(), conn, websocket.MessageText), func() ([]byte, error) {
		_, message, err := conn.Read(context.Background())
		return message, err
	}, func(message []byte) error { return conn.Write(context.Background(), websocket.MessageText, message) }), nil
}

func (s *site) overLine(ctx context.Context, x *exchange) (*run.Envelope, error) {
	var l *line
	var err error
	hangsUp := x.leave == "hang up" && x.channel != "gateway"
	if hangsUp {
		l, err = s.dial(ctx, x)
	} else {
		l, err = shared(&s.clients, x, func() (*line, error) { return s.dial(ctx, x) })
	}
	if err != nil {
		return nil, err
	}
	if hangsUp {
		defer l.Close()
	}
	reply := make(chan []byte, 1)
	l.waiting.Store(x.Nonce, reply)
	if err := l.write(fmt.Appendf(nil, `{"ref": %q, "call": %q, "input": %s}`, x.Nonce, x.call, x.input())); err != nil {
		return nil, err
	}
	leaving, cancel := x.leaving(ctx)
	defer cancel()
	for left := leaving.Done(); ; left = nil {
		select {
		case message := <-reply:
			return decode(message)
		case <-l.ended:
			return nil, errors.New("the connection ended")
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-left:
			if hangsUp {
				return nil, leaving.Err()
			}
			_ = l.write(fmt.Appendf(nil, `{"ref": %q, "cancel": true}`, x.Nonce))
		}
	}
}
