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

	Format int
	Header header
	Value  jsontext.Value
	path   string
	lock   *flock.Flock
	// left says that an earlier run accepted it.
	left bool
}

func (r *Route) valuesDir() string { return filepath.Join(r.Dir, "values") }

// storedPaths are oldest first.
func (r *Route) storedPaths() (paths []string, err error) {
	entries, err := os.ReadDir(r.valuesDir())
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".json") {
			paths = append(paths, filepath.Join(r.valuesDir(), entry.Name()))
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return paths, err
}

// store gives nil if the edge is full. Its capacity holds over all processes.
func (r *Route) store(request *run.Request) (*storedValue, error) {
	door := flock.New(filepath.Join(r.Dir, "door.lock"))
	if err := errors.Join(os.MkdirAll(r.valuesDir(), 0o700), door.Lock()); err != nil {
		return nil, fmt.Errorf("store the value: %w", err)
	}
	defer door.Close()
	if paths, err := r.storedPaths(); err != nil || len(paths) >= r.Capacity {
		return nil, err
	}
	path := filepath.Join(r.valuesDir(), uuid.Must(uuid.NewV7()).String()+".json")
	value := &storedValue{Format: format, Header: *headerOf(request), Value: request.Input, path: path, lock: flock.New(path + ".lock")}
	if err := errors.Join(value.lock.Lock(), save(path, value)); err != nil {
		value.forget()
		return nil, fmt.Errorf("store the value: %w", err)
	}
	return value, nil
}

// claimLeft takes the stored values that nobody is delivering.
func (r *Route) claimLeft() (left []*storedValue, err error) {
	if paths, err := r.storedPaths(); len(paths) == 0 {
		return nil, err
	}
	// One run takes them all, or two could deliver them out of order.
	door := flock.New(filepath.Join(r.Dir, "door.lock"))
	if err := door.Lock(); err != nil {
		return nil, err
	}
	defer door.Close()
	paths, err := r.storedPaths()
	for _, path := range paths {
		value := &storedValue{left: true, path: path, lock: flock.New(path + ".lock")}
		if mine, err := value.lock.TryLock(); err != nil {
			return left, err
		} else if !mine {
			continue
		}
		switch err := load(path, value); {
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

// setAside keeps a value that no longer fits, as after an edit of its type, since nobody is there to be told.
func (v *storedValue) setAside() { _ = os.Rename(v.path, v.path+".refused") }

func (v *storedValue) forget() {
	os.Remove(v.path) // If it stays, it comes again, and its key is known.
	v.release()
	os.Remove(v.lock.Path())
}
