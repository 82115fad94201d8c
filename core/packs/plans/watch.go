package plans

import (
	"os"
	"slices"
	"time"

	"github.com/ael-lang/ael/core/fspath"
)

// Tick is the longest time for which a file system with fine timestamps gives
// the same one to two changes.
const Tick = 10 * time.Millisecond

// A Watch remembers files and variables, to tell whether any has changed.
type Watch struct {
	Stamps    []fspath.Stamp    `json:"stamps,omitempty"`
	Variables map[string]string `json:"variables,omitempty"`
	// Unsettled says that a file changed too lately for its stamp to be trusted.
	Unsettled bool `json:"unsettled,omitzero"`

	since time.Time
}

// NewWatch is for files that are read no sooner than a [Tick] after since.
func NewWatch(since time.Time) Watch { return Watch{since: since} }

// Add watches paths, which need not exist.
func (w *Watch) Add(paths ...string) {
	for _, path := range paths {
		if !slices.ContainsFunc(w.Stamps, func(s fspath.Stamp) bool { return s.Path == path }) {
			w.add(path)
		}
	}
}

func (w *Watch) add(path string) fspath.Stamp {
	stamp := fspath.StampOf(path)
	w.Stamps = append(w.Stamps, stamp)
	w.Unsettled = w.Unsettled || !settled(stamp, w.since)
	return stamp
}

func settled(s fspath.Stamp, since time.Time) bool {
	changed := time.Unix(0, s.Changed)
	if changed.Nanosecond() == 0 { // Some file systems count in steps of two seconds.
		changed = changed.Add(2 * time.Second)
	}
	return changed.Before(since)
}

// AddVariable watches a variable of the environment.
func (w *Watch) AddVariable(name string) {
	if w.Variables == nil {
		w.Variables = map[string]string{}
	}
	w.Variables[name] = os.Getenv(name)
}

// Fresh reports whether all is as it was. It costs one stat for each path.
func (w *Watch) Fresh() bool {
	for name, value := range w.Variables {
		if os.Getenv(name) != value {
			return false
		}
	}
	return !w.Unsettled && !slices.ContainsFunc(w.Stamps, func(s fspath.Stamp) bool { return fspath.StampOf(s.Path) != s })
}
