package sdk

import "github.com/ael-lang/ael/schemas/packpb"

// Waiting is how a runtime starts ahead of a warm call. It must run nothing of
// the program's until it has the call, which may never come.
//
// The call comes first on standard input: a length, as eight hexadecimal digits,
// and then that many bytes, which are the call's arguments with a NUL after each.
// What follows is the program's input, so the adapter must not read ahead.
type Waiting struct {
	// Args take the place of the plan's.
	Args []string
	// Adapter is the source of the code that waits.
	Adapter string
	// Unless are variables with which the runtime could run the program's code at
	// once. A call that sets one does not start ahead.
	Unless []string
	// Forks says that the adapter can stay as a template and fork a process for
	// each call, as warm.py in the Python pack does.
	Forks bool
	// Env is added to the plan's. The adapter takes it out again.
	Env map[string]string
	// File is a compiled adapter. [AdapterFile] stands for its path, which ends in Extension, such as ".jar".
	File      []byte
	Extension string
	// EarlyArgs says that the call's arguments must follow Args from the start, so
	// a call that takes any from its input does not start ahead.
	EarlyArgs bool
	// UnlessBeside is like Unless, for a file beside the program whose name fits a pattern, and which holds the text.
	UnlessBeside map[string]string
}

// What the Args and Env of a [Waiting] can hold.
const (
	AdapterFile = "\x00adapter\x00"
	// Counted becomes "true" if memory or CPU time is limited. The adapter must then do no work that the program might not.
	Counted = "\x00counted\x00"
)

func (w *Waiting) message() *packpb.Waiting {
	if w == nil {
		return nil
	}
	return &packpb.Waiting{
		Args: w.Args, Adapter: w.Adapter, Unless: w.Unless, Forks: w.Forks,
		Env: w.Env, File: w.File, Extension: w.Extension, EarlyArgs: w.EarlyArgs, UnlessBeside: w.UnlessBeside,
	}
}
