package invoke

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/ael-lang/ael/schemas/run"
)

// progress counts the outcomes of --each on standard error.
type progress struct {
	bars *mpb.Progress
	bar  *mpb.Bar

	mutex    sync.Mutex
	outcomes map[run.Outcome]int
}

// newProgress draws a bar only on a terminal that envelopes and questions do not share.
func newProgress(file *os.File, asksQuestions bool) *progress {
	p := &progress{outcomes: map[run.Outcome]int{}}
	if asksQuestions || !term.IsTerminal(int(os.Stderr.Fd())) || term.IsTerminal(int(os.Stdout.Fd())) {
		return p
	}
	var size int64
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		size = info.Size()
	}
	p.bars = mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(40))
	p.bar = p.bars.AddBar(size, mpb.BarRemoveOnComplete(),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return p.String() })))
	return p
}

func (p *progress) add(j *job) {
	p.mutex.Lock()
	p.outcomes[j.envelope.Outcome]++
	p.mutex.Unlock()
	if p.bar != nil {
		p.bar.IncrBy(j.size)
	}
}

func (p *progress) String() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	text := fmt.Sprintf("%d ok", p.outcomes[run.OK])
	for _, outcome := range slices.Sorted(maps.Keys(p.outcomes)) {
		if outcome != run.OK {
			text += fmt.Sprintf(", %d %s", p.outcomes[outcome], outcome)
		}
	}
	return text
}

func (p *progress) end() {
	if p.bar != nil {
		p.bar.Abort(true)
		p.bars.Wait()
	}
	fmt.Fprintln(os.Stderr, p)
}
