package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"
	"github.com/google/uuid"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/serve/journal"
	"github.com/ael-lang/ael/schemas/run"
)

// format is that of stored values and keys.
const format = 1

const lockSuffix = ".lock"

// save returns once the file would survive a power cut.
func save(path string, content any) error {
	data, err := json.Marshal(content)
	if err == nil {
		err = home.Replace(path, data, 0o600)
	}
	if err != nil || runtime.GOOS == "windows" { // There, a folder cannot be synced.
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func load(path string, content any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var head struct{ Format int }
	if json.Unmarshal(data, &head) == nil && head.Format > format {
		return journal.NewerFormat(path, head.Format, format)
	}
	if err := json.Unmarshal(data, content); err != nil {
		return run.Problemf("", "%s is damaged: %v", path, err).Hintf("move it away")
	}
	return nil
}

// A storedValue is accepted and not yet handled. Whoever holds its lock is delivering it.
type storedValue struct {
	// obstacle is why the latest try did not reach the receiver.
	obstacle atomic.Pointer[run.Problem]

	Format     int
	Header     header
	Value      jsontext.Value
	Deployment string
	Accepted   time.Time
	// Overruns counts the times that it was being handled when a deadline passed.
	Overruns int
	path     string
	lock     *flock.Flock
	// left says that an earlier run accepted it, and aside that it has been set aside.
	left, aside bool
}

// A queue is the folder of one tenant's stored values on a route. Each is a file TIME.LANE.json.
type queue string

func (r *Route) queuesDir() string { return filepath.Join(r.Dir, "values") }

func (r *Route) queueOf(tenant string) queue {
	return queue(filepath.Join(r.queuesDir(), digest([]byte(tenant))))
}

func (q queue) path(name string) string { return filepath.Join(string(q), name) }

// names are oldest first.
func (q queue) names() (names []string, err error) {
	entries, err := os.ReadDir(string(q))
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".json") {
			names = append(names, entry.Name())
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return names, err
}

func (q queue) door() *flock.Flock { return flock.New(q.path("door" + lockSuffix)) }

// store gives nil if the tenant's queue is full. Its capacity holds over all processes.
func (r *Route) store(request *run.Request, lane string) (*storedValue, error) {
	q := r.queueOf(request.Who.Tenant)
	door := q.door()
	if err := errors.Join(os.MkdirAll(string(q), 0o700), door.Lock()); err != nil {
		return nil, fmt.Errorf("store the value: %w", err)
	}
	defer door.Close()
	if names, err := q.names(); err != nil || len(names) >= r.Capacity {
		return nil, err
	}
	path := q.path(uuid.Must(uuid.NewV7()).String() + "." + lane + ".json")
	value := &storedValue{
		Format: format, Header: *headerOf(request), Value: request.Input, Deployment: r.Deployment, Accepted: time.Now(),
		path: path, lock: flock.New(path + lockSuffix),
	}
	if err := errors.Join(value.lock.Lock(), save(path, value)); err != nil {
		value.forget()
		return nil, fmt.Errorf("store the value: %w", err)
	}
	return value, nil
}

// claimLeft takes the stored values that nobody is delivering, unless somebody has an earlier one of their lane.
func (q queue) claimLeft() (left []*storedValue, err error) {
	if names, err := q.names(); len(names) == 0 {
		return nil, err
	}
	// One run takes them all, or two could deliver them out of order.
	door := q.door()
	if err := door.Lock(); err != nil {
		return nil, err
	}
	defer door.Close()
	names, err := q.names()
	taken := map[string]bool{}
	for _, name := range names {
		_, lane, _ := strings.Cut(name, ".")
		if taken[lane] {
			continue
		}
		value := &storedValue{left: true, path: q.path(name), lock: flock.New(q.path(name + lockSuffix))}
		if mine, err := value.lock.TryLock(); err != nil {
			return left, err
		} else if taken[lane] = !mine; !mine {
			continue
		}
		switch err := load(value.path, value); {
		case errors.Is(err, fs.ErrNotExist): // It has just been handled.
			value.forget()
		case err != nil:
			value.release()
			return left, err
		default:
			left = append(left, value)
		}
	}
	return left, err
}

func (v *storedValue) release() { v.lock.Close() }

// setAside takes a value out of its queue and keeps it, for a person to see to.
func (v *storedValue) setAside(outcome run.Outcome, why string) *run.Envelope {
	v.aside = true
	aside := v.path + ".refused"
	if os.Rename(v.path, aside) == nil { // Else it stays, and comes again.
		v.forget()
	}
	envelope := run.Ending(run.Problemf(outcome, "a value is set aside in %s: %s", aside, why).
		Hintf("once that is mended, take .refused off the file's name to have it delivered"))
	envelope.Started = true
	return envelope
}

func (v *storedValue) forget() {
	os.Remove(v.path) // If it stays, it comes again, and its key is known.
	v.release()
	os.Remove(v.lock.Path())
}
