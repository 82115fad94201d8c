package messages

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/schemas/run"
)

// A command is a message from a client. It starts a call, asks for the list,
// or steers the run that has its ref.
type command struct {
	Ref jsontext.Value `json:"ref"`

	Call        string         `json:"call"`
	Input       jsontext.Value `json:"input"`
	Limits      run.Limits     `json:"limits"`
	Events      *bool          `json:"events"`
	Window      *run.Window    `json:"window"`
	Traceparent string         `json:"traceparent"`

	List bool `json:"list"`

	Cancel bool        `json:"cancel"`
	Keys   *string     `json:"keys"`
	Line   *string     `json:"line"`
	Resize *run.Window `json:"resize"`
	End    bool        `json:"end"`
}

const (
	longestRef = 256
	example    = `a call looks like {"ref": 1, "call": "NAME", "input": {...}}`
)

// readCommand fills in the ref, if it can, even when it refuses the message.
func readCommand(message []byte) (*command, *Refusal) {
	var read command
	rest, input, err := Cut(message, "input")
	if err == nil {
		err = json.Unmarshal(rest, &read, json.RejectUnknownMembers(true))
	}
	if err != nil {
		_, read.Ref, _ = Cut(rest, "ref")
	}
	read.Input, read.Ref = input, usableRef(read.Ref)
	switch {
	case err != nil:
		refusal := Unreadable(message, err)
		return &read, refusal.WithHint(strings.TrimPrefix(refusal.Hint+"; "+example, "; "))
	case read.Ref == nil:
		return &read, Refusef(BadRequest, "the message needs a ref: a number, or a short text").WithHint(example)
	case read.verbs() != 1:
		return &read, Refusef(BadRequest, "a message has exactly one of call, list, cancel, keys, line, resize and end").WithHint(example)
	}
	return &read, nil
}

// leadingRef finds the ref in the start of a message that was dropped, or is nil.
func leadingRef(start []byte) jsontext.Value {
	decoder := jsontext.NewDecoder(bytes.NewReader(start))
	for _, err := decoder.ReadToken(); err == nil; err = decoder.SkipValue() {
		if name, _ := decoder.ReadValue(); string(name) == `"ref"` {
			ref, _ := decoder.ReadValue()
			return usableRef(ref)
		}
	}
	return nil
}

func usableRef(ref jsontext.Value) jsontext.Value {
	if kind := ref.Kind(); (kind != '0' && kind != '"') || len(ref) > longestRef || !ref.IsValid() {
		return nil
	}
	return ref
}

func (c *command) verbs() (count int) {
	for _, given := range []bool{c.Call != "", c.List, c.Cancel, c.Keys != nil, c.Line != nil, c.Resize != nil, c.End} {
		if given {
			count++
		}
	}
	return count
}

func (c *command) control() run.Control {
	if c.Keys != nil {
		return run.Control{Keys: []byte(*c.Keys)}
	}
	return run.Control{Line: c.Line, Resize: c.Resize}
}

// A reply is any message to a client but an envelope.
type reply struct {
	Ref   jsontext.Value `json:"ref"`
	Event run.EventKind  `json:"event,omitempty"`
	ID    string         `json:"id,omitempty"`
	Piece
	Item  jsontext.Value `json:"item,omitzero"`
	Calls []Listed       `json:"calls,omitzero"`
	Error *Refusal       `json:"error,omitzero"`
}

func eventReply(ref jsontext.Value, event run.Event) *reply {
	message := &reply{Ref: ref, Event: event.Kind}
	switch event.Kind {
	case run.EventAccepted:
		message.ID = string(event.Data)
	case run.EventItem:
		message.Item = event.Data
	default:
		message.Piece = NewPiece(event.Data)
	}
	return message
}
