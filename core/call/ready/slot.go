package ready

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/ael-lang/ael/core/box"
)

const (
	// lastWords is the time that a resident gets to save its work once its input is closed.
	lastWords = 2 * time.Second
	// answerLeaves is about the time for which starting a process would compete with an answer on its way.
	answerLeaves = time.Millisecond
	// Longer arguments go to a cold start, where the kernel says whether they are too long.
	mostArgumentBytes = 100 << 10
)

// A Slot is a box, and the process that may be waiting in it.
type Slot struct {
	*box.Box
	kind    Kind
	process *box.Process
	// began is the command that the process was started with.
	began box.Command
	// pending, if set, starts the process that was asked for with BeginSoon.
	pending func(wanted bool)
}

// Open makes a slot with no process yet.
func Open(kind Kind, policy box.Policy) (*Slot, error) {
	b, err := box.Open(policy)
	if err != nil {
		return nil, err
	}
	return &Slot{Box: b, kind: kind}, nil
}

// settle returns once a pending process has been started, or will not be.
func (s *Slot) settle(wanted bool) {
	if s.pending != nil {
		s.pending(wanted)
	}
}

func (s *Slot) waiting() bool { return s.process != nil && !s.process.Over() }

// usable is false for a warm process that has died, so that no call is blamed for that.
func (s *Slot) usable() bool {
	s.settle(true)
	if s.kind == Resident && s.waiting() {
		return s.Current()
	}
	return s.Usable()
}

// Begin starts the process that the next call will find. Its streams come with that call.
func (s *Slot) Begin(command box.Command) (err error) {
	command.Stdin, command.Stdout, command.Stderr = nil, nil, nil
	if command.Reply != nil {
		command.Reply = io.Discard
	}
	s.began = command
	s.process, err = s.Box.Begin(command)
	return err
}

// BeginSoon is Begin for when the last call's answer has left, or else the slot is needed.
// If that fails, the next call starts cold.
func (s *Slot) BeginSoon(command func() box.Command) {
	var once sync.Once
	pending := func(wanted bool) {
		once.Do(func() {
			// A call that was over before it started has left its process waiting.
			if wanted && !s.waiting() && s.Usable() {
				_ = s.Begin(command())
			}
			command = nil // It holds the last call's input and result.
		})
	}
	s.pending = pending
	time.AfterFunc(answerLeaves, func() { pending(true) })
}

// RunWarm gives the waiting process its call, with these of the command's arguments.
// It starts the command itself if no process waits that has the same environment, before the adapter's own variables.
func (s *Slot) RunWarm(ctx context.Context, command box.Command, args []string, ownVariables int) (box.Exit, error) {
	if err := ctx.Err(); err != nil {
		return box.Exit{}, err
	}
	var call []byte
	for _, arg := range args {
		call = append(append(call, arg...), 0)
	}
	if s.waiting() && slices.Equal(command.Env, s.began.Env[:len(s.began.Env)-ownVariables]) && len(call) <= mostArgumentBytes {
		if exit, err := s.process.Finish(ctx, fmt.Appendf(nil, "%08x%s", len(call), call), command); !errors.Is(err, box.ErrStale) {
			return exit, err
		}
	}
	s.Discard()
	return s.Run(ctx, command)
}

// RunResident sends the command's standard input, which is one line, to the
// process. It first starts one if there is none that was started just so.
func (s *Slot) RunResident(ctx context.Context, command box.Command) (box.Exit, error) {
	var request bytes.Buffer
	if _, err := io.Copy(&request, command.Stdin); err != nil {
		return box.Exit{}, err
	}
	if !slices.Equal(command.Env, s.began.Env) || !slices.Equal(command.Args, s.began.Args) {
		s.dismiss()
	}
	for ctx.Err() == nil {
		if !s.waiting() {
			if err := s.Begin(command); err != nil {
				return box.Exit{}, err
			}
		}
		// A process that was just started is never stale.
		if exit, err := s.process.Ask(ctx, request.Bytes(), command); !errors.Is(err, box.ErrStale) {
			return exit, err
		}
	}
	return box.Exit{}, ctx.Err()
}

// Discard ends the process at once. The slot can start another.
func (s *Slot) Discard() {
	if s.waiting() {
		s.process.End(0)
	}
}

func (s *Slot) dismiss() {
	if s.kind == Resident && s.waiting() {
		s.process.End(lastWords)
	}
	s.Discard()
}

// Close ends the process and the box.
func (s *Slot) Close() {
	s.settle(false)
	s.dismiss()
	s.Box.Close()
}
