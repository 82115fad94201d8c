package run

import (
	"context"
	"errors"

	"github.com/ael-lang/ael/schemas/shape"
)

// A Runner is the one way to run something. Channels hold one that leads to
// the core, and the core holds one that leads to a worker.
//
// Whatever happens to a run is in its [Envelope]. An error means that there
// is no run to speak of; it is, or wraps, one of the Err values below, unless
// the link to the Runner itself broke.
type Runner interface {
	// List returns what this caller may call.
	List(ctx context.Context, caller Credential) ([]Callable, error)
	// Run waits for the outcome. Ending ctx cancels the run, unless it is detached.
	Run(ctx context.Context, request *Request, live Live) (*Envelope, error)
	// Attach follows a run by its id and waits for its outcome.
	Attach(ctx context.Context, caller Credential, id string, live Live) (*Envelope, error)
	// Cancel stops a run by its id.
	Cancel(ctx context.Context, caller Credential, id string) error
}

// Why a [Runner] made no run.
var (
	ErrUnauthenticated = errors.New("no valid token or certificate")
	ErrNotFound        = errors.New("not found")
	ErrNoRoom          = errors.New("no room for another run")
	ErrConflict        = errors.New("the idempotency key was used for another call or input")
)

// A Credential is what a channel saw of its client. The core decides who that is.
type Credential struct {
	Token string
	// CommonName comes from a client certificate that the channel verified.
	CommonName string
	// Owner is set where only ael's own user can connect: the command line,
	// standard input and output, and the socket.
	Owner bool
}

// A Request asks for one run.
type Request struct {
	Caller Credential
	// Channel is "cli", "http", "grpc", "websocket", "socket" or "mcp".
	Channel string
	Call    string
	// Input is JSON text, or empty for none.
	Input []byte
	// Limits can only lower the declared ones.
	Limits Limits
	// Detach lets the run outlive its caller, and stores its result.
	Detach         bool
	IdempotencyKey string
	// Traceparent is the caller's W3C trace context.
	Traceparent string
	// Window makes a terminal call a live session, driven by [Control] values.
	Window *Window
}

// Live joins a caller to a run while it lasts. The zero value only waits.
type Live struct {
	// Events is called for each event in order, never concurrently. While it
	// blocks, the program's output is held back. It must not keep Data.
	Events func(Event)
	// Controls carries a terminal's input. Closing it ends the input.
	Controls <-chan Control
	// Approve asks a person. It is nil when there is nobody to ask.
	Approve func(ctx context.Context, question string) bool
}

// An Event is something that happened before the outcome.
type Event struct {
	Kind EventKind
	Data []byte
}

// An EventKind says what an event's data is.
type EventKind string

// The kinds of event.
const (
	// EventAccepted comes first. Its data is the run's id.
	EventAccepted EventKind = "accepted"
	// EventStdout and EventStderr carry bytes, with secrets masked.
	EventStdout EventKind = "stdout"
	EventStderr EventKind = "stderr"
	// EventItem carries one checked element of a streamed result, as JSON.
	EventItem EventKind = "item"
	// EventAnswer carries what a terminal session showed up to its prompt,
	// without echo, prompt or escape codes.
	EventAnswer EventKind = "answer"
)

// A Control is input to a terminal session. One field is set.
type Control struct {
	// Keys are passed on as typed.
	Keys []byte
	// Line is sent with a newline, and answered by an [EventAnswer].
	Line   *string
	Resize *Window
}

// A Window is a terminal's size in characters.
type Window struct {
	Rows    int `json:"rows"`
	Columns int `json:"columns"`
}

// A Callable describes a call, node or agent to those who may run it.
type Callable struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Input is nil when it takes none. Result is never nil.
	Input  *shape.Shape `json:"input,omitzero"`
	Result *shape.Shape `json:"result"`
	// MediaType is set when the result is bytes.
	MediaType   string      `json:"media_type,omitempty"`
	Permissions Permissions `json:"permissions"`
	Limits      Limits      `json:"limits"`
	// Writes and Reaches say whether it may change files or reach outside the machine, by any grant.
	Writes     bool `json:"writes,omitzero"`
	Reaches    bool `json:"reaches,omitzero"`
	Terminal   bool `json:"terminal,omitzero"`
	Confirm    bool `json:"confirm,omitzero"`
	Repeatable bool `json:"repeatable,omitzero"`
}

// Permissions are what a program may do beyond the default.
type Permissions struct {
	Unconfined bool     `json:"unconfined,omitzero"`
	Read       []string `json:"read,omitempty"`
	Write      []string `json:"write,omitempty"`
	// Network lists "host:port", where host may start with "*.".
	Network    []string `json:"network,omitempty"`
	AnyNetwork bool     `json:"any_network,omitzero"`
	Sockets    []string `json:"sockets,omitempty"`
	Devices    []string `json:"devices,omitempty"`
	NoSpawn    bool     `json:"no_spawn,omitzero"`
}
