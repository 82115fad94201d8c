package call

import (
	"context"
	"slices"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/core/call/ready"
	"github.com/ael-lang/ael/core/packs/plans"
	"github.com/ael-lang/ael/schemas/run"
)

// A place is where one run happens: a box, and the way to a process in it.
type place struct {
	*box.Box
	run     func(context.Context, box.Command) (box.Exit, error)
	release func()
	// discard ends a resident process, and is nil for any other.
	discard func()
}

// A plannedPool holds the boxes and processes of one call, for as long as its plan holds.
type plannedPool struct {
	plan  *plans.Plan
	boxes *box.Pool
	// ready has a resident call's processes by tenant, and a warm call's under "".
	ready map[string]*ready.Pool
}

func (p *plannedPool) close() {
	p.boxes.Close()
	for _, pool := range p.ready {
		pool.Close()
	}
}

// Close ends the idle boxes and processes. Call it when the engine's runs are over.
func (e *Engine) Close() {
	e.stopPreparing()
	e.background.Wait()
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, pool := range e.pools {
		pool.close()
	}
	clear(e.pools)
	e.closing.Wait()
}

func (a *attempt) policy() box.Policy {
	policy := box.Policy{
		Permissions: a.call.Permissions,
		Exact:       a.paths.Read, ExactWrite: a.paths.Write,
		Project: a.project.Dir, Visible: a.plan.Visible, Reachable: []string{a.call.Dir},
		Private: a.private, Frozen: a.frozen, Writable: a.writable,
		Limits:  boxLimits(a.limits),
		Trusted: a.trusted, Isolate: a.call.Isolate,
	}
	policy.Read = slices.Concat(a.plan.Read, policy.Read)
	return policy
}

func boxLimits(l run.Limits) run.Limits {
	return run.Limits{Memory: l.Memory, CPU: l.CPU, Processes: l.Processes, Temp: l.Temp}
}

// needsOwnBox holds for a run with grants or limits of its own.
func (a *attempt) needsOwnBox() bool {
	return len(a.paths.Read)+len(a.paths.Write) > 0 || boxLimits(a.limits) != boxLimits(a.call.Limits)
}

// takePlace is all that differs between cold, warm and resident runs.
func (a *attempt) takePlace(bound binding) (place, error) {
	switch {
	case a.call.Start == "resident":
		return a.takeResident()
	case a.needsOwnBox():
		b, err := box.Open(a.policy())
		return place{Box: b, run: b.Run, release: func() { b.Close() }}, err
	case a.startsAhead():
		return a.takeWarm(bound)
	}
	a.mutex.Lock()
	pool := a.pool().boxes
	a.mutex.Unlock()
	b, err := pool.Get()
	return place{Box: b, run: b.Run, release: func() { pool.Put(b) }}, err
}

func (a *attempt) readyPool(kind ready.Kind, tenant string) *ready.Pool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	pools := a.pool().ready
	if pools[tenant] == nil {
		for other, pool := range pools {
			if pool.Abandoned() {
				pool.Close()
				delete(pools, other)
			}
		}
		pools[tenant] = ready.NewPool(kind, a.policy(), &a.closing)
	}
	return pools[tenant]
}

// pool needs the engine's mutex.
func (a *attempt) pool() *plannedPool {
	pool := a.pools[a.call]
	if pool != nil && pool.plan == a.plan {
		return pool
	}
	if pool != nil {
		pool.close()
	}
	pool = &plannedPool{a.plan, box.NewPool(a.policy()), map[string]*ready.Pool{}}
	a.pools[a.call] = pool
	return pool
}
