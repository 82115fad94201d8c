package node

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/value"
	"github.com/ael-lang/ael/schemas/run"
)

// memoryQuestion is what a process asks back to tell of its part of a run's memory. No component can have that name.
const memoryQuestion = "memory?"

// A memory is the [value.Pool] of an agent's run and all its subagents.
type memory struct {
	budget int
	held   atomic.Int64
	// elsewhere is set if the family spans processes, and this is not the one that started them.
	elsewhere value.Pool
}

func (m *memory) tell(change int) (together, budget int) {
	if m.elsewhere != nil {
		return m.elsewhere(change)
	}
	return int(m.held.Add(int64(change))), m.budget
}

func (h *host) Memory(ctx context.Context) value.Pool {
	return ctx.Value(parentKey{}).(*parent).memory.tell
}

// memoryElsewhere is nil unless this is a component's own process, and a part of its family runs in another.
func (h *host) memoryElsewhere(ctx context.Context) value.Pool {
	spawnsIsolated := func(f *check.Function) bool {
		return slices.ContainsFunc(f.Spawns(), func(subagent *check.Function) bool { return subagent.Syntax.Isolated })
	}
	if h.back == nil || !h.Function.IsSubagent() && !slices.ContainsFunc(h.inside(), spawnsIsolated) {
		return nil
	}
	ctx = context.WithoutCancel(ctx) // A subagent that is cancelled still gives back its part.
	return func(change int) (together, budget int) {
		answer := h.back(ctx, &run.Request{Call: memoryQuestion, Input: strconv.AppendInt(nil, int64(change), 10)}, run.Live{})
		_, _ = fmt.Sscanf(string(answer.Result), "[%d,%d]", &together, &budget) // There is no answer only once the run has ended.
		return together, budget
	}
}

// answerMemory counts what the run's process says that it holds, until [host.forgetMemory].
func (h *host) answerMemory(ctx context.Context, asked []byte) *run.Envelope {
	change, _ := strconv.Atoi(string(asked))
	h.mutex.Lock()
	defer h.mutex.Unlock()
	change = max(change, -h.heldApart) // It can give back only its own.
	h.heldApart += change
	together, budget := h.Memory(ctx)(change)
	return &run.Envelope{Outcome: run.OK, Result: fmt.Appendf(nil, "[%d,%d]", together, budget)}
}

// forgetMemory is called once the process can ask nothing more. It may have been killed.
func (h *host) forgetMemory(ctx context.Context) {
	if h.heldApart != 0 {
		h.Memory(ctx)(-h.heldApart)
	}
}

// holdResult counts a subagent's result until it is awaited or its parent ends, and refuses one that does not fit.
func (h *host) holdResult(ctx context.Context, envelope *run.Envelope) (held *run.Envelope, release func()) {
	pool, size := h.Memory(ctx), len(envelope.Result)
	if size == 0 {
		return envelope, func() {}
	}
	if together, budget := pool(size); together > budget {
		pool(-size)
		problem := run.Problemf(run.Limit, "the run, its subagents and their results together need more than their %s of memory", run.Size(budget)).
			Hintf("await results sooner, or raise limits.memory in its grants")
		problem.Limit = "memory"
		return refused(problem), func() {}
	}
	keep := context.AfterFunc(ctx, func() { pool(-size) })
	return envelope, func() {
		if keep() {
			pool(-size)
		}
	}
}
