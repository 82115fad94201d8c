package chat

import (
	"sync/atomic"

	"github.com/ael-lang/ael/schemas/run"
)

// A Budget is the tokens that the models of one run may still use.
type Budget struct {
	limit  int64
	spent  atomic.Int64
	parent *Budget
}

// Child is a budget whose spending also counts against b, which may be nil.
func (b *Budget) Child(limit int64) *Budget { return &Budget{limit: limit, parent: b} }

// left is negative once the budget is overdrawn.
func (b *Budget) left() int64 {
	left := b.limit - b.spent.Load()
	if b.parent != nil {
		return min(left, b.parent.left())
	}
	return left
}

func (b *Budget) spend(tokens int64) {
	for ; b != nil; b = b.parent {
		b.spent.Add(tokens)
	}
}

// estimate goes by four bytes to a token, which is about right for English and JSON.
func estimate(messages []message, tools []tool, more string) int64 {
	size := len(more)
	for _, each := range messages {
		size += len(each.Text)
		for _, use := range each.Uses {
			size += len(use.Name) + len(use.Arguments)
		}
	}
	for _, each := range tools {
		size += len(each.Name) + len(each.Description) + len(each.Input)
	}
	return int64(size+3) / 4
}

// cost is what to report for a turn, which is nil if nothing was done, and what to take from the budget.
func cost(input int64, r *reply) (tokens *run.Tokens, spent int64) {
	status, used := run.TokensReported, r.Usage
	switch {
	case used != nil:
	case r.Fault != nil && r.Fault.nothingDone():
		return nil, 0
	case r.Fault != nil:
		return run.UnknownTokens(), input
	default:
		status, used = run.TokensEstimated, &usage{Input: input, Output: estimate([]message{r.message()}, nil, "")}
	}
	total := max(used.Total, used.Input+used.Output)
	count := func(n int64) *run.TokenCount { return &run.TokenCount{Status: status, Count: &n} }
	return &run.Tokens{Input: count(used.Input), Output: count(used.Output), Total: count(total)}, total
}

func (r *reply) message() message { return message{Role: "assistant", Text: r.Text, Uses: r.Uses} }
