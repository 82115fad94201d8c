//go:build !linux || !(amd64 || arm64)

package box

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/ael-lang/ael/schemas/run"
)

// A Process cannot be had on this system.
type Process struct{}

// Begin refuses.
func (b *Box) Begin(Command) (*Process, error) {
	return nil, run.Problemf(run.Unavailable, "a process cannot outlive a call on %s", runtime.GOOS).
		Hintf("remove start from the call, or run it on a Linux worker")
}

// Current is always so here.
func (b *Box) Current() bool { return true }

// Over is always so here.
func (*Process) Over() bool { return true }

// Finish refuses.
func (*Process) Finish(context.Context, []byte, Command) (Exit, error) {
	return Exit{}, errors.ErrUnsupported
}

// Ask refuses.
func (*Process) Ask(context.Context, []byte, Command) (Exit, error) {
	return Exit{}, errors.ErrUnsupported
}

// End has nothing to end.
func (*Process) End(time.Duration) {}
