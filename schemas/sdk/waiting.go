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
}

func (w *Waiting) message() *packpb.Waiting {
	if w == nil {
		return nil
	}
	return &packpb.Waiting{Args: w.Args, Adapter: w.Adapter, Unless: w.Unless, Forks: w.Forks}
}
