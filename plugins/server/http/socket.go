package main

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/sdk/channel/web"
)

// serveSocket serves a listener that only ael's own user can connect to.
func (a *api) serveSocket(listener net.Listener) error {
	defer context.AfterFunc(a.serving, func() { listener.Close() })()
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil
		}
		if err != nil {
			// It has run out of descriptors, and some will come free.
			time.Sleep(50 * time.Millisecond)
			continue
		}
		a.conversations.Go(func() {
			defer conn.Close()
			paced := &pacedConn{Conn: conn}
			conversation := messages.Conversation{
				Runner: a.runner, Caller: run.Credential{Channel: "socket", Owner: true}, Link: messages.Lines(paced, paced),
				Room: &a.bodies.Room,
			}
			conversation.Serve(a.serving)
		})
	}
}

// A pacedConn drops a client that stops reading, or stops in the middle of a line.
type pacedConn struct {
	net.Conn
	midLine bool
}

func (c *pacedConn) Read(into []byte) (int, error) {
	if c.midLine {
		_ = c.SetReadDeadline(time.Now().Add(web.Patience))
		defer func() { _ = c.SetReadDeadline(time.Time{}) }()
	}
	count, err := c.Conn.Read(into)
	c.midLine = count > 0 && into[count-1] != '\n'
	return count, err
}

func (c *pacedConn) Write(data []byte) (int, error) {
	return web.WritePaced(c.Conn, c.SetWriteDeadline, web.Patience, data)
}
