package channel

import (
	"context"
	"sync"

	"github.com/ael-lang/ael/schemas/run"
)

const mostIdentities = 4096

// identities spares a request one trip to the core. It decides nothing: the
// core checks the credential again with each run.
type identities struct {
	run.Runner
	mutex sync.Mutex
	known map[run.Credential]*run.Identity
	edits int
}

func rememberIdentities(ctx context.Context, runner run.Runner) run.Runner {
	i := &identities{Runner: runner, known: map[run.Credential]*run.Identity{}}
	go func() {
		_ = runner.Watch(ctx, run.Credential{Owner: true}, i.forget) // It ends only with the link.
	}()
	return i
}

func (i *identities) forget() {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	clear(i.known)
	i.edits++
}

func (i *identities) Identify(ctx context.Context, caller run.Credential) (*run.Identity, error) {
	i.mutex.Lock()
	who, edits := i.known[caller], i.edits
	i.mutex.Unlock()
	if who != nil {
		return who, nil
	}
	who, err := i.Runner.Identify(ctx, caller)
	i.mutex.Lock()
	defer i.mutex.Unlock()
	if err == nil && edits == i.edits && len(i.known) < mostIdentities {
		i.known[caller] = who
	}
	return who, err
}

// Watch forgets first, since the pack's own watcher may be told of an edit before this one's is.
func (i *identities) Watch(ctx context.Context, caller run.Credential, changed func()) error {
	return i.Runner.Watch(ctx, caller, func() {
		i.forget()
		changed()
	})
}
