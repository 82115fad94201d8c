// Package serve is the [run.Runner] behind the command line and every channel.
//
// It decides who is calling, whether they may, whether there is room, and what
// is reported and recorded. It leaves the run itself to a [Runnable].
//
// The command line imports it, so what is heavy comes in through [Options].
package serve

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/serve/journal"
	"github.com/ael-lang/ael/schemas/run"
)

// A Runnable is a call, a node or an agent.
type Runnable interface {
	Describe() run.Callable
	// Run checks the input, and fills in all of the envelope but its id.
	Run(ctx context.Context, request *run.Request, live run.Live) *run.Envelope
}

// Options add to a Service. The zero value is what one command needs.
type Options struct {
	// Token is the one caller's token while the project declares none.
	Token string
	// TakesTokens says that callers come with tokens, so that a fault in those is worth a notice.
	TakesTokens bool
	// MostRuns and MostQueued, unless zero, bound the runs in progress and each tenant's waiting ones.
	MostRuns, MostQueued int
	// Store keeps detached runs, and answers for runs that are not in this process.
	Store Store
	// Reload, unless nil, reads the project again after an edit.
	Reload func(context.Context) (*project.Project, error)
	// More gives what can be run besides the project's calls.
	More func(*project.Project, Inner) []Runnable
	// Workers reaches the workers that calls are declared on. It needs a Store.
	Workers Workers
	// Prepare starts the processes of warm calls before anyone calls.
	Prepare bool
	// IsWorker runs every call here, exposed or not, and takes delegated runs.
	IsWorker bool
	// IsHost serves only what More gives, and takes delegated runs of that.
	IsHost bool
	// Observe is told of each run as it begins, and returns what to tell at its end.
	Observe func(request *run.Request) func(*run.Envelope)
	// Notice is told of faults that end no run, such as a broken edit.
	Notice func(error)
}

// WantsSpans reports whether OpenTelemetry's variables ask for spans, which [Options.Observe] makes.
func WantsSpans() bool {
	exporter := os.Getenv("OTEL_TRACES_EXPORTER")
	asked := exporter + os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT") + os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
	return asked != "" && exporter != "none" && !strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true")
}

// A Service serves one project.
type Service struct {
	options Options
	journal journal.Writer
	room    *room
	tally   tally
	// ledger is used by a host.
	ledger ledger
	// reloading is held while the project is read again, and guards what was last found wrong.
	reloading   sync.Mutex
	broken      brokenEdit
	tokenFaults string
	// runs and engines count those that are not finished with.
	runs, engines sync.WaitGroup
	chores        atomic.Int64
	// taking ends, under the mutex, when a drain begins, and alive when what is left is cancelled.
	taking, alive     context.Context
	stopTaking, abort context.CancelFunc

	mutex   sync.Mutex
	edition *edition
	active  map[string]*job
}

var _ run.Runner = (*Service)(nil)

// New serves a project until Close.
func New(p *project.Project, options Options) *Service {
	if options.Notice == nil {
		options.Notice = func(error) {}
	}
	s := &Service{options: options, journal: journal.Writer{Journal: journal.Of(p.Dir)}, active: map[string]*job{}}
	s.alive, s.abort = context.WithCancel(context.Background())
	s.taking, s.stopTaking = context.WithCancel(s.alive)
	s.room = newRoom(options.MostRuns, options.MostQueued, s.journal.Journal)
	s.edition = s.newEdition(p)
	return s
}

// Drain refuses new runs and waits for the others. Once ctx ends, it cancels them.
func (s *Service) Drain(ctx context.Context) {
	s.mutex.Lock()
	s.stopTaking()
	s.mutex.Unlock()
	defer context.AfterFunc(ctx, s.cancelAll)()
	s.runs.Wait()
}

// Close cancels the runs that are left, and waits until nothing of them remains.
func (s *Service) Close() {
	s.mutex.Lock()
	s.stopTaking()
	s.mutex.Unlock()
	s.cancelAll()
	s.runs.Wait()
	s.mutex.Lock()
	last := s.edition
	s.mutex.Unlock()
	last.release()
	s.engines.Wait()
	s.recordValues()
	s.journal.Close()
}

// Running counts what a drain would give time to: chores, and runs that have not been cancelled.
func (s *Service) Running() int {
	return int(s.chores.Load()) + len(slices.DeleteFunc(s.jobs(), func(j *job) bool { return j.ctx.Err() != nil }))
}

var errStopping = errors.New("ael was stopping")

func (s *Service) cancelAll() {
	s.abort()
	for _, each := range s.jobs() {
		each.cancel(errStopping)
	}
}

func (s *Service) jobs() []*job {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	jobs := make([]*job, 0, len(s.active))
	for _, each := range s.active {
		jobs = append(jobs, each)
	}
	return jobs
}
