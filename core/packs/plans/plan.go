// Package plans says how to run each call's program on this machine.
//
// A plan comes from the call's pack, through the ael-plan helper, and is kept
// for as long as everything it was made from stays the same. The program's own
// code is found here, so that a new file beside it starts no pack.
package plans

// A Plan is how to run one call's program on this machine. It depends on the
// declaration and the runtime, and never on an input.
type Plan struct {
	// Path is executed as it is: links in it are not resolved.
	Path string `json:"path"`
	// Args come before the call's own. In them and in Env, [TempFolder] and
	// [HomeFolder] stand for the run's private folders.
	Args []string          `json:"args,omitempty"`
	Env  map[string]string `json:"env,omitempty"`
	// Runtime is a name and version for people, such as "Python 3.11.2".
	Runtime string `json:"runtime,omitempty"`
	// Read is the runtime's folders and the program's own code, as they are now.
	Read []string `json:"read,omitempty"`
	// Visible are folders whose names the runtime lists to find that code.
	Visible []string `json:"visible,omitempty"`
	// Adapter is the source of the few lines that the pack runs before the program.
	Adapter string `json:"adapter,omitempty"`
	// Function says that the adapter calls the entry function. It reads
	// {"args": [...], "keywords": {...}} as a line of standard input, and writes
	// {"result": ...} or {"error": {"type", "message", "trace"}} as a line to descriptor 3.
	Function bool `json:"function,omitzero"`
	// Terminal says that the program runs on a pseudo-terminal.
	Terminal bool `json:"terminal,omitzero"`
	// Missing is how standard error starts when the runtime does not find the program.
	Missing string `json:"missing,omitempty"`
	// Waiting, if set, starts the runtime ahead of a warm call.
	Waiting *Waiting `json:"waiting,omitempty"`
}

// What a plan writes for folders that are known only when a run starts.
// No path or argument can hold a NUL byte, so users' text is never taken for one.
const (
	TempFolder = "\x00temp\x00"
	HomeFolder = "\x00home\x00"
)
