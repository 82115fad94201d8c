package agent

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"

	"github.com/ael-lang/ael/schemas/run"
)

// keyLife is how long a key is remembered, at least.
const keyLife = 7 * 24 * time.Hour

// A keyRecord is written before the receiver starts. It has an envelope once that has ended.
type keyRecord struct {
	Format   int
	Value    string
	Envelope *run.Envelope
}

// receiveOnce runs the receiver for the first value with a key, and gives later ones its outcome.
// Each tenant has keys of its own.
func (r *Route) receiveOnce(ctx context.Context, request *run.Request, live run.Live) *run.Envelope {
	value := canonical(request.Input)
	var fields map[string]jsontext.Value
	if json.Unmarshal(value, &fields) != nil || fields[r.Key] == nil {
		return run.Ending(run.Problemf(run.BadInput, "the value has no field %s, which is the edge's key", r.Key))
	}
	key := fmt.Appendf(nil, "%q %s", request.Who.Tenant, fields[r.Key])
	return r.once(ctx, key, value, func() *run.Envelope { return r.late(ctx, r.Carry(ctx, request, live)) })
}

// handleOnce does the same for a callback's handler, on the sender's side. The receiver has judged the key.
func (r *Route) handleOnce(ctx context.Context, request *run.Request, handle func() *run.Envelope) *run.Envelope {
	value := canonical(request.Input)
	return r.once(ctx, fmt.Appendf(nil, "reply %q %s", request.Who.Tenant, value), value, handle)
}

// canonical leaves what is not JSON as it is.
func canonical(data []byte) []byte {
	value := jsontext.Value(slices.Clone(data))
	_ = value.Format(jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false))
	return value
}

func (r *Route) once(ctx context.Context, key, value []byte, carry func() *run.Envelope) *run.Envelope {
	dir := filepath.Join(r.Dir, "keys")
	path := filepath.Join(dir, digest(key))
	forgetOldKeys(dir)
	lock, err := lockKey(ctx, path)
	if err == nil {
		defer lock.Close()
	}
	if ctx.Err() != nil {
		return run.Ending(run.Problemf(run.Cancelled, "it was cancelled before it was handled"))
	}
	var envelope *run.Envelope
	if err == nil {
		envelope, err = r.settle(path, digest(value), carry)
	}
	if err != nil {
		return run.Ending(run.AsProblem(fmt.Errorf("remember the key: %w", err), run.Unavailable))
	}
	return envelope
}

func lockKey(ctx context.Context, path string) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	for {
		if lock, err := tryKey(path); lock != nil || err != nil {
			return lock, err
		}
		select {
		case <-time.After(5 * time.Millisecond):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// tryKey gives nil if another holds the key's lock, or has just removed it: a lock on a removed file keeps nobody out.
func tryKey(path string) (*flock.Flock, error) {
	lock := flock.New(path + lockSuffix)
	if mine, err := lock.TryLock(); !mine {
		return nil, err
	}
	held, err := lock.Stat()
	if named, gone := os.Stat(lock.Path()); err == nil && gone == nil && os.SameFile(held, named) {
		return lock, nil
	}
	lock.Close()
	return nil, err
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// settle is called with the key's lock held. With an error, nothing ran.
func (r *Route) settle(path, value string, carry func() *run.Envelope) (*run.Envelope, error) {
	var known keyRecord
	switch err := load(path, &known); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case known.Value != value:
		return run.Ending(run.Problemf(run.BadInput, "its %s has been the key of another value", r.Key).Hintf("give each new value a new key")), nil
	case known.Envelope != nil:
		return restored(known.Envelope), nil
	case !r.AtLeastOnce:
		return run.Ending(run.Problemf(run.Unknown, "a value with this key was being handled, and its outcome was lost").Hintf("it is not run again")), nil
	}
	record := keyRecord{Format: format, Value: value}
	if err := save(path, record); err != nil {
		return nil, err
	}
	envelope := carry()
	if r.handled(envelope) {
		record.Envelope = &run.Envelope{Outcome: envelope.Outcome, Started: envelope.Started, Result: envelope.Result, Error: envelope.Error, Enforced: envelope.Enforced}
		_ = save(path, record) // Without it, the record says that the outcome was lost.
	} else if !envelope.Started && known.Value == "" {
		os.Remove(path)
	}
	return envelope, nil
}

// restored mends an envelope that has been JSON.
func restored(envelope *run.Envelope) *run.Envelope {
	if envelope.Outcome == run.OK {
		return envelope
	}
	if envelope.Error == nil {
		envelope.Error = run.Problemf("", "it gave no reason")
	}
	envelope.Error.Outcome = envelope.Outcome
	return envelope
}

// forgetOldKeys looks once a day.
func forgetOldKeys(dir string) {
	stamp := filepath.Join(dir, "swept")
	if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()) < 24*time.Hour {
		return
	}
	if os.WriteFile(stamp, []byte("\n"), 0o600) != nil {
		return
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, strings.TrimSuffix(entry.Name(), lockSuffix)); !recent(path) {
			forgetKey(path)
		}
	}
}

// forgetKey leaves a key that is in use, or has been renewed since it was found old.
func forgetKey(path string) {
	lock, _ := tryKey(path)
	if lock == nil {
		return
	}
	defer lock.Close()
	if !recent(path) {
		os.Remove(path)
		os.Remove(lock.Path())
	}
}

func recent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) <= keyLife
}
