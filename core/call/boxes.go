package call

import (
	"cmp"
	"context"
	"slices"
	"strings"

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
	ready map[string]*tenantPool
	// turns counts the uses of those.
	turns uint64
}

type tenantPool struct {
	*ready.Pool
	lastTurn uint64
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
	if w := a.plan.Waiting; w != nil && w.Path != "" {
		policy.Exact = append(slices.Clip(policy.Exact), w.Path)
	}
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
	p := a.pool()
	if p.ready[tenant] == nil {
		p.makeRoomFor(tenant)
		p.ready[tenant] = &tenantPool{Pool: ready.NewPool(kind, a.policy(), &a.closing)}
	}
	p.turns++
	p.ready[tenant].lastTurn = p.turns
	return p.ready[tenant].Pool
}

// mostNamedTenants bounds the pools of the tenants that one of a worker's callers names, such as "ci/acme".
const mostNamedTenants = 64

// makeRoomFor lets a caller push out only its own pools, the longest unused first.
func (p *plannedPool) makeRoomFor(tenant string) {
	caller, _, _ := strings.Cut(tenant, "/")
	var own []string
	for other, pool := range p.ready {
		if pool.Abandoned() {
			p.drop(other)
		} else if strings.HasPrefix(other, caller+"/") {
			own = append(own, other)
		}
	}
	if len(own) >= mostNamedTenants {
		p.drop(slices.MinFunc(own, func(a, b string) int { return cmp.Compare(p.ready[a].lastTurn, p.ready[b].lastTurn) }))
	}
}

func (p *plannedPool) drop(tenant string) {
	p.ready[tenant].Close()
	delete(p.ready, tenant)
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
	pool = &plannedPool{plan: a.plan, boxes: box.NewPool(a.policy()), ready: map[string]*tenantPool{}}
	a.pools[a.call] = pool
	return pool
}
