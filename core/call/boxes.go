package call

import (
	"slices"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/core/packs/plans"
	"github.com/ael-lang/ael/schemas/run"
)

// A plannedPool holds the boxes of one call, for as long as its plan holds.
type plannedPool struct {
	plan *plans.Plan
	*box.Pool
}

// Close ends the idle boxes. Call it when the engine's runs are over.
func (e *Engine) Close() {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, pool := range e.pools {
		pool.Close()
	}
	clear(e.pools)
}

func (a *attempt) policy() box.Policy {
	policy := box.Policy{
		Permissions: a.call.Permissions,
		Exact:       a.paths.Read, ExactWrite: a.paths.Write,
		Project: a.project.Dir, Visible: a.plan.Visible, Reachable: []string{a.call.Dir},
		Private: a.private, Frozen: a.frozen, Writable: a.writable,
		Limits:  boxLimits(a.limits),
		Trusted: a.trusted,
	}
	policy.Read = slices.Concat(a.plan.Read, policy.Read)
	return policy
}

func boxLimits(l run.Limits) run.Limits {
	return run.Limits{Memory: l.Memory, CPU: l.CPU, Processes: l.Processes, Temp: l.Temp}
}

// takeBox gives a run with grants or limits of its own a box of its own.
func (a *attempt) takeBox() (b *box.Box, release func(), err error) {
	if len(a.paths.Read)+len(a.paths.Write) > 0 || boxLimits(a.limits) != boxLimits(a.call.Limits) {
		b, err = box.Open(a.policy())
		return b, func() { b.Close() }, err
	}
	pool := a.pool()
	b, err = pool.Get()
	return b, func() { pool.Put(b) }, err
}

func (a *attempt) pool() *box.Pool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	pool := a.pools[a.call]
	if pool != nil && pool.plan == a.plan {
		return pool.Pool
	}
	if pool != nil {
		pool.Close()
	}
	pool = &plannedPool{a.plan, box.NewPool(a.policy())}
	a.pools[a.call] = pool
	return pool.Pool
}
