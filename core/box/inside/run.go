//go:build linux && (amd64 || arm64)

package inside

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box/wire"
)

// How often orphans are reaped, the counters of limits read, and processes tended while they stop.
const (
	reapTick  = time.Second
	limitTick = 25 * time.Millisecond
	stopTick  = 2 * time.Millisecond
)

// A run is one program and all that it starts.
type run struct {
	*box
	*wire.Start
	pid, pidfd int
	exited     bool
	// birth is where a process that is forked from a template makes itself known.
	birth int
	// lastBreath hangs up when all processes of such a run are exiting.
	lastBreath int
	// answered is set once the core has been sent the end.
	answered bool
	// forceAt is set once the program has been asked to stop.
	forceAt time.Time
	// traced are the threads that were there when it was asked.
	traced map[int]bool
	// held are closed when the run ends.
	held []int
	end  wire.End
}

func (b *box) run(start *wire.Start, descriptors []int) (err error) {
	if b.template != nil && !b.template.serves(start) {
		(&run{box: b}).endTree()
		if err := b.groups.reset(false); err != nil {
			return err
		}
	}
	r := &run{box: b, Start: start, birth: closed, lastBreath: closed}
	if failure := r.start(descriptors); failure != nil {
		setFailure(&r.end, failure)
	} else {
		err = r.watch()
	}
	if err != nil || !r.sparesTemplate() {
		r.endTree()
	}
	err = errors.Join(err, r.answer())

	// The caller has its answer, and does not wait for the rest.
	wire.CloseAll(r.held)
	return errors.Join(err, b.scratch.clear(), b.groups.reset(b.template != nil))
}

func (r *run) answer() error {
	if r.answered {
		return nil
	}
	r.answered = true
	r.checkLimits()
	r.groups.measure(&r.end)
	r.end.Refused = r.network.finish()
	kept := r.scratch.keep(r.Keep)
	r.held = append(r.held, kept...)
	return core.Send(&r.end, kept...)
}

// watch returns when the run is over, or has to be. An error means that the core is gone.
func (r *run) watch() (err error) {
	var waits []unix.PollFd
	for {
		waits = r.network.appendWaits(append(waits[:0], readable(wire.Socket), readable(r.pidfd), readable(r.birth), readable(r.lastBreath)))
		if r.exited {
			waits[1].Fd = closed
		}
		await(waits, r.patience())
		r.network.serve(waits[4:])
		if waits[2].Revents != 0 {
			if err := r.attendBirth(); err != nil {
				return err
			}
		}
		left := r.reap()
		stopping := !r.forceAt.IsZero()
		// Children get the grace period too, even if their parent needed none.
		if r.exited && (!stopping || !left) || stopping && time.Now().After(r.forceAt) || r.checkLimits() {
			return nil
		}
		if waits[3].Revents != 0 {
			if r.lastBreath = closed; waits[3].Revents&unix.POLLHUP != 0 && !stopping && r.endsEarly() {
				err := r.answer()
				for ; !r.exited; r.reap() {
					await(waits[1:2], reapTick)
				}
				return err
			}
		}
		if waits[0].Revents == 0 {
			continue
		}
		message, _, err := core.Receive()
		if err != nil {
			return err
		}
		if tally, ok := message.(*wire.Tally); ok {
			if tally.Wanted && len(r.network.names) > maxNames/2 {
				return nil // Its next call could run out of addresses, so a new process takes over.
			}
			if err := r.tally(tally.Wanted); err != nil {
				return err
			}
			continue
		}
		stop := message.(*wire.Stop)
		if r.end.Stopped = true; stop.AtOnce {
			return nil
		}
		if !stopping {
			// Stopping traces the processes, which a confined thread may not do.
			r.outside(func() {
				r.askToStop(time.Duration(stop.Grace))
				err = r.watch()
				r.endTree()
			})
			return err
		}
	}
}

// tally ends one of the calls that a long-lived program serves.
func (r *run) tally(wanted bool) (err error) {
	if wanted {
		counts := wire.End{Running: true, Refused: r.network.refused}
		r.groups.measure(&counts)
		err = core.Send(&counts)
	}
	r.network.refused = nil // The addresses that it has looked up stay good.
	r.groups.cpu.before = r.groups.cpu.total()
	return errors.Join(err, r.groups.resetPeak())
}

func readable(fd int) unix.PollFd { return unix.PollFd{Fd: int32(fd), Events: unix.POLLIN} }

func (r *run) patience() time.Duration {
	switch {
	case !r.forceAt.IsZero():
		return stopTick
	case r.Limits != wire.Limits{}:
		return limitTick
	}
	return reapTick
}

// checkLimits records the first limit that the kernel counts as reached.
func (r *run) checkLimits() (reached bool) {
	if r.end.Limit == "" && r.scratch.full() {
		r.end.Limit = "temp"
	}
	if r.end.Limit == "" {
		r.end.Limit = r.groups.reached()
	}
	return r.end.Limit != ""
}
