package bench

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A side is ael or its baseline. do performs one operation and checks its answer.
type side struct {
	name string
	do   func() error
}

// A comparison times two sides in turn, so that both meet the same machine.
type comparison struct {
	name           string
	ours, baseline side
	rounds         int
	// gap is the idle time before each operation.
	gap time.Duration
	// target and targetP99 bound the ratios of medians and of 99th percentiles. Zero is none.
	target, targetP99 float64
}

func (c comparison) run(b *testing.B) (ours, baseline times) {
	b.Helper()
	measured := inTurn(b, c.rounds, c.gap, c.ours, c.baseline)
	ours, baseline = measured[0], measured[1]
	atMost(c.name, ours.String(), c.baseline.name+": "+baseline.String(), ours.over(baseline, 50), c.target)
	if c.targetP99 > 0 {
		atMost(c.name+", p99", milliseconds(ours.percentile(99)), milliseconds(baseline.percentile(99)), ours.over(baseline, 99), c.targetP99)
	}
	return ours, baseline
}

// inTurn takes the sides in short blocks, after a few operations that are not counted.
func inTurn(b *testing.B, rounds int, gap time.Duration, sides ...side) []times {
	b.Helper()
	measured := make([]times, len(sides))
	block := min(max(1, rounds/20), 25)
	for done := -min(block+1, 10); done < rounds; done += block {
		for i, s := range sides {
			for round := done; round < min(done+block, rounds); round++ {
				time.Sleep(gap)
				began := time.Now()
				if err := s.do(); err != nil {
					b.Fatalf("%s: %v", s.name, err)
				}
				if round >= 0 {
					measured[i] = append(measured[i], time.Since(began))
				}
			}
		}
	}
	for _, each := range measured {
		slices.Sort(each)
	}
	return measured
}

// times are sorted.
type times []time.Duration

func (t times) percentile(p int) time.Duration { return t[min(len(t)-1, len(t)*p/100)] }

func (t times) over(other times, p int) float64 {
	return float64(t.percentile(p)) / float64(other.percentile(p))
}

func (t times) String() string {
	return fmt.Sprintf("%s (p99 %s)", milliseconds(t.percentile(50)), milliseconds(t.percentile(99)))
}

func milliseconds(d time.Duration) string {
	if d >= 100*time.Millisecond {
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.3g ms", d.Seconds()*1000)
}

// compareThroughput takes the median of five turns of count operations each.
func compareThroughput(b *testing.B, name string, ours, baseline side, clients, count int, target float64) {
	b.Helper()
	batch := func(s side) side { return side{s.name, func() error { return together(s, clients, count) }} }
	measured := inTurn(b, 5, 0, batch(ours), batch(baseline))
	rate := func(t times) string { return fmt.Sprintf("%.0f a second", float64(count)/t.percentile(50).Seconds()) }
	atLeast(name, rate(measured[0]), baseline.name+": "+rate(measured[1]), measured[1].over(measured[0], 50), target)
}

func together(s side, clients, count int) error {
	var group sync.WaitGroup
	var taken atomic.Int64
	var failure atomic.Pointer[error]
	for range clients {
		group.Go(func() {
			for taken.Add(1) <= int64(count) && failure.Load() == nil {
				if err := s.do(); err != nil {
					failure.Store(&err)
				}
			}
		})
	}
	if group.Wait(); failure.Load() != nil {
		return *failure.Load()
	}
	return nil
}
