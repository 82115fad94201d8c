package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ael-lang/ael/schemas/messages"
)

// An exchange joins one message from a transport to the tool that handles it.
//
// It also takes large values around the SDK, which would parse and copy each
// of them about eight times. Arguments are lifted out of the message before
// the SDK sees it, and a result stands in the reply as a ticket until it is sent.
type exchange struct {
	// connected ends when no answer can reach the client any more.
	connected context.Context
	// heard ends when the client can say nothing more, such as its answer to a question.
	heard context.Context
	// lifted is the message's arguments, or nil.
	lifted []byte
	// endless marks a subscription, whose answer is not waited for.
	endless bool
	// withdrawn says that the client cancelled the request.
	withdrawn atomic.Bool

	mu sync.Mutex
	// held is JSON, by the ticket that stands for it.
	held map[string][]byte
}

// Below this size, a value goes through the SDK faster than around it.
const worthHolding = 2 << 10

// newExchange returns what is left of the message for the SDK.
func newExchange(connected, heard context.Context, message []byte) (*exchange, []byte, error) {
	rest, arguments, err := messages.Cut(message, "params", "arguments")
	return &exchange{connected: connected, heard: heard, lifted: arguments}, rest, err
}

// attached is the one way in which the SDK passes a value of ours from a request to its handler.
func (x *exchange) attached() *auth.TokenInfo {
	return &auth.TokenInfo{Extra: map[string]any{"exchange": x}}
}

func exchangeOf(request mcp.Request) *exchange {
	return request.GetExtra().TokenInfo.Extra["exchange"].(*exchange)
}

// value gives what to put in a reply so that the client gets this JSON.
func (x *exchange) value(text []byte) any {
	if len(text) < worthHolding {
		return json.RawMessage(text)
	}
	return x.hold(text)
}

// text gives what to put in a reply so that the client gets this text.
func (x *exchange) text(text string) string {
	if len(text) < worthHolding {
		return text
	}
	return x.hold(messages.Marshal(text))
}

// hold returns a ticket, which is random so that no program can print one.
func (x *exchange) hold(text []byte) string {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.held == nil {
		x.held = map[string][]byte{}
	}
	ticket := rand.Text()
	x.held[ticket] = text
	return ticket
}

// restore returns an encoded reply in parts, with what was held in place of each ticket.
func (x *exchange) restore(reply []byte) [][]byte {
	x.mu.Lock()
	defer x.mu.Unlock()
	var parts [][]byte
	for {
		first, firstAt := "", len(reply)
		for ticket := range x.held {
			if at := bytes.Index(reply[:firstAt], []byte(`"`+ticket+`"`)); at >= 0 {
				first, firstAt = ticket, at
			}
		}
		if first == "" {
			return append(parts, reply)
		}
		parts, reply = append(parts, reply[:firstAt], x.held[first]), reply[firstAt+len(first)+len(`""`):]
	}
}
