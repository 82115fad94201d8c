package records

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	"github.com/google/uuid"
)

const processes = "processes"

// A presence is a locked file that shows others that this process is alive.
// Unlike a process id, it means the same after a restart and across containers.
type presence struct{ name string }

func (r *Records) presencePath(name string) string {
	return r.folder.Path(filepath.Join(processes, name))
}

// presence keeps no failure, since a full disk passes.
func (r *Records) presence() (_ *presence, err error) {
	r.arriving.Lock()
	defer r.arriving.Unlock()
	if r.here == nil {
		r.here, err = r.arrive()
	}
	return r.here, err
}

func (r *Records) arrive() (*presence, error) {
	here := &presence{name: uuid.NewString()}
	lock := flock.New(r.presencePath(here.name))
	err := os.MkdirAll(r.folder.Path(processes), 0o700)
	if err == nil {
		err = os.WriteFile(lock.Path(), []byte(r.address), 0o600)
	}
	if err == nil {
		err = lock.Lock()
	}
	if err != nil {
		os.Remove(lock.Path())
		return nil, r.explain(err)
	}
	r.leave = func() {
		lock.Close()
		os.Remove(lock.Path())
	}
	return here, nil
}

// SetAddress says how other processes can reach this one. It comes before any run.
func (r *Records) SetAddress(address string) { r.address = address }

// AddressOf returns the address of the process that has a run, if it is in progress and that has one.
func (r *Records) AddressOf(ctx context.Context, id string) string {
	if r.catchUp(ctx) != nil {
		return ""
	}
	names, _ := r.texts(ctx, "SELECT process FROM runs WHERE id = ? AND outcome = '' AND process IS NOT NULL ORDER BY worker != '' LIMIT 1", id)
	if len(names) == 0 {
		return ""
	}
	address, _ := os.ReadFile(r.presencePath(names[0]))
	return string(address)
}

// alive says yes when it cannot tell, and clears away the file of one that is not.
func (r *Records) alive(name string) bool {
	lock := flock.New(r.presencePath(name))
	if free, err := lock.TryRLock(); !free {
		return !os.IsNotExist(err)
	}
	lock.Close()
	os.Remove(lock.Path())
	return false
}

// catchUp takes the journal in, and gives up the runs of dead processes as unknown.
func (r *Records) catchUp(ctx context.Context) error {
	if err := r.open(); err != nil {
		return err
	}
	// The dead are found first, so that their last lines are in the journal by then.
	dead, err := r.texts(ctx, "SELECT DISTINCT process FROM runs WHERE outcome = '' AND process IS NOT NULL")
	if err != nil {
		return r.explain(err)
	}
	dead = slices.DeleteFunc(dead, r.alive)
	if err := r.takeIn(); err != nil || len(dead) == 0 {
		return err
	}
	return r.write(false, func(tx *connection) error {
		for _, process := range dead {
			if _, err := tx.Exec("UPDATE runs SET outcome = 'unknown' WHERE outcome = '' AND process = ?", process); err != nil {
				return err
			}
		}
		return nil
	})
}
