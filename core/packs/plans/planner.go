package plans

import (
	"context"
	"math/bits"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// Options are what a plan depends on besides the declaration.
type Options struct {
	// Memory is the run's limit, to which a runtime sizes its heap.
	Memory run.Size
	// Trusted lets the pack and its probe run unconfined, on a host that cannot confine.
	Trusted bool
}

// A Planner makes and keeps the plans of one project. It is safe for concurrent use.
type Planner struct {
	project  *project.Project
	writable []string
	slots    sync.Map // slotKey -> *slot

	find func(context.Context, *project.Project, string) (*packs.Installed, error)
	ask  func(context.Context, *Question) (*Answer, error)
}

type slotKey struct{ call, declaration string }

// A slot holds the plan of one declaration. Whoever renews it has its turn.
type slot struct {
	current atomic.Pointer[state]
	turn    chan struct{}
}

type state struct {
	plan *Plan
	// files tells apart files of the same names, since a grant follows the file.
	files []uint64
	lock  Watch
	// loaded is the code that a process which outlives a call may have read.
	loaded loadedCode
	record *record
}

func (s *state) fresh() bool {
	return s != nil && s.lock.Fresh() && s.record.Answer.Watch.Fresh() && s.record.Found.Watch.Fresh() && s.loaded.Fresh()
}

// New returns a planner for a project.
func New(p *project.Project) *Planner {
	return &Planner{project: p, writable: p.Writable(), find: packs.Find, ask: askHelper}
}

// Plan returns the same pointer for a call for as long as its plan, and the
// files that it grants, are the same: for a process that outlives a call, the
// same in content too. The caller does not change the plan.
func (p *Planner) Plan(ctx context.Context, c *project.Call, options Options) (*Plan, error) {
	declaration := p.declare(c, options)
	plan, err := p.plan(ctx, c, declaration)
	if err != nil {
		return nil, problemOf(ctx, err, c)
	}
	return plan, nil
}

func (p *Planner) plan(ctx context.Context, c *project.Call, declaration Declaration) (*Plan, error) {
	text, err := json.Marshal(&declaration)
	if err != nil {
		return nil, err
	}
	slot := p.slot(slotKey{c.Name, string(text)})
	seen := slot.current.Load()
	if seen.fresh() {
		return seen.plan, nil
	}
	select {
	case slot.turn <- struct{}{}:
		defer func() { <-slot.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	old := slot.current.Load()
	if old != seen && old.fresh() {
		return old.plan, nil
	}
	next, err := p.renew(ctx, declaration, text, p.granted(c, declaration), old)
	if err != nil {
		return nil, err
	}
	if old != nil && reflect.DeepEqual(old.plan, next.plan) && slices.Equal(old.files, next.files) && old.loaded.same(&next.loaded) {
		next.plan = old.plan
	}
	slot.current.Store(next)
	return next.plan, nil
}

// granted is the call's whole permissions: a run that has fewer shares its plan.
func (p *Planner) granted(c *project.Call, declaration Declaration) run.Permissions {
	if whole := p.project.Call(c.Name); whole != nil && !declaration.Toolchain {
		return whole.Permissions
	}
	return c.Permissions
}

func (p *Planner) slot(key slotKey) *slot {
	found, ok := p.slots.Load(key)
	if !ok {
		found, _ = p.slots.LoadOrStore(key, &slot{turn: make(chan struct{}, 1)})
	}
	return found.(*slot)
}

// renew does again only the steps whose sources have changed.
func (p *Planner) renew(ctx context.Context, declaration Declaration, text []byte, granted run.Permissions, old *state) (*state, error) {
	next := &state{lock: NewWatch(time.Now().Add(-Tick))}
	next.lock.Add(packs.LockPath(p.project.Dir))
	installed, err := p.find(ctx, p.project, declaration.Pack)
	if err != nil {
		return nil, err
	}
	r := record{Key: recordKey(installed.Digest, text)}
	if old != nil && old.record.Key == r.Key {
		r = *old.record
	} else {
		r.load()
	}
	asked := r.Answer == nil || !r.Answer.Watch.Fresh()
	if asked {
		question := &Question{Declaration: declaration, Installed: installed, Private: p.project.Private(), Frozen: p.project.Frozen()}
		if r.Answer, err = p.ask(ctx, question); err != nil {
			return nil, err
		}
	}
	if asked || !r.Found.Watch.Fresh() {
		if r.Found, err = findCode(declaration, r.Answer); err != nil {
			return nil, err
		}
		if asked || r.Found.costly {
			r.save()
		}
	}
	next.record, next.plan = &r, r.plan()
	next.plan.Waiting = next.plan.Waiting.stored(&next.lock)
	for _, path := range next.plan.Read {
		next.files = append(next.files, fspath.StampOf(path).File)
	}
	if declaration.Start == "resident" || next.plan.Waiting != nil {
		next.loaded = watchLoaded(&r, granted)
	}
	return next, nil
}

func (p *Planner) declare(c *project.Call, options Options) Declaration {
	declaration := Declaration{
		Pack: c.Pack, Project: p.project.Dir, Dir: c.Dir, Program: c.Program, Code: c.Code,
		Entry: c.Entry, Keywords: c.Keywords, Runtime: c.Runtime, Options: c.Options, Start: c.Start,
		Memory: roundDown(int64(options.Memory)), Trusted: options.Trusted, Toolchain: p.project.Toolchains[c.Name] == c || c.Isolate && c.Program == "", Writable: p.writable,
	}
	for _, path := range c.Paths {
		declaration.Data = append(declaration.Data, path.Under)
	}
	// A script that one call writes must not make all beside it another call's code.
	declaration.Data = append(declaration.Data, p.writable...)
	for _, other := range p.project.Calls {
		for _, path := range other.Paths {
			if path.Write {
				declaration.Data = append(declaration.Data, path.Under)
			}
		}
	}
	slices.Sort(declaration.Data)
	declaration.Data = slices.Compact(declaration.Data)
	return declaration
}

// roundDown keeps four binary digits, so that callers who lower the memory
// limit at will share a bounded number of plans.
func roundDown(size int64) int64 {
	dropped := max(bits.Len64(uint64(size))-4, 0)
	return size >> dropped << dropped
}
