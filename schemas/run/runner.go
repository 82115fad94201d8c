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
	// Identify says who a caller is, so a stranger is refused before any input is read.
	Identify(ctx context.Context, caller Credential) (*Identity, error)
	// List returns what this caller may call.
	List(ctx context.Context, caller Credential) ([]Callable, error)
	// Watch calls changed once at first, then after each edit of the project, until ctx ends.
	Watch(ctx context.Context, caller Credential, changed func()) error
	// Run waits for the outcome. Ending ctx cancels the run, and a caller with
	// [Live.Events] still gets the envelope; others may get ctx's error instead.
	// A run that [Request.Outlives] its caller goes on, and Run returns ctx's error.
	Run(ctx context.Context, request *Request, live Live) (*Envelope, error)
	// Attach follows a run by its id and waits for its outcome. Ending ctx leaves the run alone.
	Attach(ctx context.Context, caller Credential, id string, live Live) (*Envelope, error)
	// Cancel asks a run to stop. For one that has ended it does nothing.
	Cancel(ctx context.Context, caller Credential, id string) error
	// Get returns a run as it stands, without waiting.
	Get(ctx context.Context, caller Credential, id string) (*Record, error)
	// Recent returns the newest runs that the caller may see, newest first, without envelopes.
	Recent(ctx context.Context, caller Credential, count int) ([]Record, error)
}

// Why a [Runner] made no run.
var (
	ErrUnauthenticated = errors.New("no valid token or certificate")
	ErrNotFound        = errors.New("not found")
	ErrNoRoom          = errors.New("no room for another run")
	ErrConflict        = errors.New("the idempotency key was used for another call or input")
)

// Refuse makes an error that is the reason, one of the Err values, and reads as the problem.
func Refuse(reason error, problem *Problem) error { return refusal{reason, problem} }

type refusal struct {
	reason  error
	problem *Problem
}

func (r refusal) Error() string        { return r.problem.Error() }
func (r refusal) Is(target error) bool { return target == r.reason }
func (r refusal) Unwrap() error        { return r.problem }

// A Credential is what a channel saw of its client. The core decides who that is.
type Credential struct {
	// Channel is "cli", "http", "grpc", "websocket", "socket", "mcp" or "gateway".
	Channel string
	Token   string
	// CommonName comes from a client certificate that the channel verified.
	CommonName string
	// Owner is set where only ael's own user can connect: the command line,
	// standard input and output, and the socket.
	Owner bool
}

// GatewayChannel knows its callers by their serial lines. Its CommonName is a device.
const GatewayChannel = "gateway"

// CommandLine is the credential of ael's own commands.
var CommandLine = Credential{Channel: "cli", Owner: true}

// An Identity is who a credential stands for.
type Identity struct {
	Name, Tenant string
	// MaxInput is the largest input that any call takes.
	MaxInput Size
}

// A Request asks for one run.
type Request struct {
	Caller Credential
	// ID and Who are filled in by the core for what performs the run.
	ID   string
	Who  Identity
	Call string
	// Input is JSON text, or empty for none.
	Input []byte
	// Limits can only lower the declared ones.
	Limits Limits
	// Detach lets the run outlive its caller, and stores its result.
	Detach bool
	// IdempotencyKey detaches the run too. The same key again gives the same run.
	IdempotencyKey string
	// Traceparent is the caller's W3C trace context.
	Traceparent string
	// Window makes a terminal call a live session, driven by [Control] values.
	Window *Window
	// Delegation is set on the way to a worker.
	Delegation *Delegation
}

// Outlives reports whether the run goes on when its caller leaves.
func (r *Request) Outlives() bool { return r.Detach || r.IdempotencyKey != "" || r.Delegation != nil }

// Start begins a detached run and returns its id. If the run is turned away,
// as for bad input, it returns the envelope instead.
func Start(ctx context.Context, runner Runner, request *Request) (id string, refused *Envelope, err error) {
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	detached := *request
	detached.Detach = true
	refused, err = runner.Run(ctx, &detached, Live{Events: func(event Event) {
		if event.Kind == EventAccepted {
			id = string(event.Data)
			leave()
		}
	}})
	if id != "" {
		return id, nil, nil
	}
	return "", refused, err
}

// Live joins a caller to a run while it lasts. The zero value only waits.
type Live struct {
	// Events is called for each event in order, never concurrently. While it
	// blocks, the program's output is held back. It must not keep Data.
	Events func(Event)
	// WholeResult says that the listener has no use for item events, which are then not made.
	WholeResult bool
	// AwaitsOutcome says that a caller with no Events wants the run's own envelope even after cancelling it.
	AwaitsOutcome bool
	// Controls carries a terminal's input. Closing it ends the input.
	Controls <-chan Control
	// Approve asks a person. It is nil when there is nobody to ask.
	Approve func(ctx context.Context, question string) bool
}

// An Event is something that happened before the outcome.
type Event struct {
	Kind EventKind
	Data []byte
	// Number counts a detached run's events from 1, so that one who attaches
	// again can tell which are new.
	Number int64
}

// An EventKind says what an event's data is.
type EventKind string

// The kinds of event.
const (
	// EventAccepted comes first. Its data is the run's id. A detached run that is
	// turned away has none.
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
	// Plain says that its text is read, and not shown on a screen.
	Plain bool `json:"plain,omitzero"`
}

// EdgePrefix comes before the name of an edge, in the [Callable] that its host offers.
const EdgePrefix = "edges."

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
	// Prompt says that a terminal has one, so its sessions give an [EventAnswer].
	Prompt bool `json:"prompt,omitzero"`
	// Mode is set for an edge. For "stream", Result is the type of one item.
	Mode string `json:"mode,omitempty"`
	// Paths are the input's fields that name files.
	Paths map[string]PathField `json:"paths,omitempty"`
}

// A PathField names a file or folder by its path from the folder Under.
type PathField struct {
	Under     string `json:"under"`
	Write     bool   `json:"write,omitzero"`
	Overwrite bool   `json:"overwrite,omitzero"`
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
