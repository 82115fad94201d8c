package host

import (
	"context"
	"sync"

	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/core/serve/records"
	"github.com/ael-lang/ael/core/serve/spans"
	"github.com/ael-lang/ael/core/serve/workers"
)

// A Local is the service with all that it can have: records, workers and spans.
type Local struct {
	*serve.Service
	store   *records.Records
	workers workers.Workers
	tracer  *spans.Tracer
	upkeep  sync.WaitGroup
	stop    context.CancelFunc
}

// Open serves a project until Close.
func Open(ctx context.Context, p *project.Project, options serve.Options) (*Local, error) {
	tracer, err := spans.FromEnvironment(ctx, cli.Version, options.Notice)
	if err != nil {
		return nil, err
	}
	l := &Local{store: records.Of(p.Dir), tracer: tracer}
	if tracer != nil {
		options.Observe = tracer.Observe
	}
	options.Store, options.Workers = l.store, &l.workers
	l.Service = serve.New(p, options)
	ctx, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	l.upkeep.Go(func() { l.Upkeep(ctx) })
	return l, nil
}

// Close cancels the runs that are left, and waits until nothing of them remains.
func (l *Local) Close() {
	l.stop()
	l.upkeep.Wait()
	l.Service.Close()
	l.workers.Close()
	l.store.Close()
	if l.tracer != nil {
		l.tracer.Close()
	}
}
