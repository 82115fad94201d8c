package chat

import (
	"fmt"
	"sync"

	"github.com/ael-lang/ael/schemas/run"
)

// A Budget is the tokens that the models of one run may still use. Its subagents share it.
type Budget struct {
	mutex sync.Mutex
	left  int64
	// spent leaves out what is only set aside.
	spent, limit int64
}

// NewBudget has that many tokens.
func NewBudget(tokens int64) *Budget { return &Budget{left: tokens, limit: tokens} }

// String says how much of it is gone.
func (b *Budget) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return fmt.Sprintf("%d used, of a limit of %d", b.spent, b.limit)
}

// Left is what a receiver may use. It is at least one, which no turn fits in, since a limit of zero is no limit.
func (b *Budget) Left() int64 { return max(1, b.limit-b.Spent()) }

// Spent is what has been used.
func (b *Budget) Spent() int64 {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.spent
}

// Charge takes what a receiver has used.
func (b *Budget) Charge(spent int64) {
	if spent > 0 {
		b.settle(0, spent)
	}
}

// reserve sets a turn's tokens aside, so that turns at the same time cannot each
// count on the same ones. It gives what the reply may have, which is none if the input does not fit.
func (b *Budget) reserve(input, reply int64) (most int64) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if most = max(0, min(reply, b.left-input)); most > 0 {
		b.left -= input + most
	}
	return most
}

// settle replaces what was set aside with what was spent.
func (b *Budget) settle(reserved, spent int64) (overdrawn bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.left += reserved - spent
	b.spent += spent
	return b.left < 0 && spent > reserved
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
