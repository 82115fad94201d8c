package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/coder/websocket"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/sdk/channel/web"
)

func (a *api) webSocket(w http.ResponseWriter, r *request) error {
	if _, asked := option(r.Header.Values("Upgrade"), "websocket"); !asked {
		return messages.Refusef(messages.BadRequest, "this address takes only WebSocket connections").
			WithHint("for plain HTTP, POST to /v1/calls/NAME")
	}
	a.conversations.Add(1)
	defer a.conversations.Done()
	// Origin has been checked already, by rules that know the allowed hosts.
	conn, err := websocket.Accept(w, r.Request, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return nil // Accept has answered.
	}
	conn.SetReadLimit(-1)
	link := &webSocketLink{conn: conn}
	go link.keepAlive(r.Context())
	conversation := messages.Conversation{Runner: a.runner, Caller: r.caller, Link: link, Room: &a.bodies.Room}
	conversation.Serve(a.serving)
	link.close()
	return nil
}

type webSocketLink struct{ conn *websocket.Conn }

func (l *webSocketLink) Receive(limit messages.Limit) ([]byte, error) {
	_, reader, err := l.conn.Reader(context.Background())
	if err != nil {
		return nil, fmt.Errorf("next message: %w", err)
	}
	stalled := l.dropWhenStalled()
	defer stalled.Stop()
	reader = web.OnEachStride(reader, func() { stalled.Reset(web.Patience) })
	var part bytes.Buffer
	return messages.Gather(limit, func() ([]byte, bool, error) {
		part.Reset()
		size, err := part.ReadFrom(io.LimitReader(reader, messages.Small))
		return part.Bytes(), err == nil && size == messages.Small, err
	})
}

func (l *webSocketLink) Send(message []byte) error {
	stalled := l.dropWhenStalled()
	defer stalled.Stop()
	if len(message) <= web.Stride {
		return l.conn.Write(context.Background(), websocket.MessageText, message)
	}
	writer, err := l.conn.Writer(context.Background(), websocket.MessageText)
	if err != nil {
		return err
	}
	for part := range slices.Chunk(message, web.Stride) {
		stalled.Reset(web.Patience)
		if _, err := writer.Write(part); err != nil {
			return err
		}
	}
	return writer.Close()
}

// close does not let a client that is not reading hold up a drain.
func (l *webSocketLink) close() {
	closed := make(chan error, 1)
	go func() { closed <- l.conn.Close(websocket.StatusGoingAway, "") }()
	select {
	case <-closed:
	case <-time.After(time.Second):
	}
}

func (l *webSocketLink) dropWhenStalled() *time.Timer {
	return time.AfterFunc(web.Patience, func() { _ = l.conn.CloseNow() })
}

// keepAlive pings until ctx ends, as proxies drop a connection that stays silent.
func (l *webSocketLink) keepAlive(ctx context.Context) {
	for ticks := time.Tick(keepAlive); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			// A client that is not reading just now does not answer, and that is no fault.
			round, giveUp := context.WithTimeout(ctx, keepAlive)
			_ = l.conn.Ping(round)
			giveUp()
		}
	}
}
