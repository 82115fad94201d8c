//go:build linux && (amd64 || arm64)

package box

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box/wire"
)

type pipe [2]int

// A stock lets a box make the next run's pipes, and close the last run's, while
// a program runs and nobody waits for the core. Each pipe still serves one run.
type stock struct {
	// outputs and spent are watched by the poller.
	inputs, outputs, spent []pipe
}

func newPipe() (p pipe, err error) {
	err = unix.Pipe2(p[:], unix.O_CLOEXEC)
	return p, err
}

func (h *helper) newOutput() (pipe, error) {
	p, err := newPipe()
	if err != nil {
		return p, err
	}
	if err = h.listenTo(p[0]); err != nil {
		h.closeOutput(p)
	}
	return p, err
}

func (h *helper) listenTo(fd int) error { return errors.Join(setNonblocking(fd), h.add(fd)) }

func (h *helper) closeOutput(p pipe) {
	h.remove(p[0])
	wire.CloseAll(p[:])
}

func takeOrMake(ready *[]pipe, create func() (pipe, error)) (pipe, error) {
	last := len(*ready) - 1
	if last < 0 {
		return create()
	}
	p := (*ready)[last]
	*ready = (*ready)[:last]
	return p, nil
}

// restock does nothing in a box's first run, which may be its only one.
func (h *helper) restock() {
	if len(h.stock.spent) == 0 {
		return
	}
	// What cannot be made now is made, or reported, by the run that needs it.
	for _, used := range h.stock.spent {
		h.closeOutput(used)
		if p, err := h.newOutput(); err == nil {
			h.stock.outputs = append(h.stock.outputs, p)
		}
	}
	h.stock.spent = h.stock.spent[:0]
	if p, err := newPipe(); err == nil {
		h.stock.inputs = append(h.stock.inputs, p)
	}
}

func (s *stock) discard() {
	for _, p := range slices.Concat(s.inputs, s.outputs, s.spent) {
		wire.CloseAll(p[:])
	}
	*s = stock{}
}
