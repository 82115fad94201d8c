package serve_test

import (
	"context"
	"testing"

	"github.com/google/uuid"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/schemas/run"
)

func TestACallerCannotNameATenantThatIsAnothersOnAWorker(t *testing.T) {
	p, tenants := newProject(t), map[string]bool{}
	p.Callers["bob"] = project.Caller{TokenSecret: "BOB", Tenant: "acme/west", Calls: []string{"*"}}
	worker := start(t, p, serve.Options{IsWorker: true}, function{name: "wait", body: func(_ context.Context, request *run.Request, _ run.Live) {
		tenants[request.Who.Tenant] = true
	}})
	anns := ask(as("ann"), "wait", "1")
	anns.Delegation = &run.Delegation{ID: uuid.NewString(), Tenant: "west", Remaining: 1 << 50}
	for _, request := range []*run.Request{anns, ask(as("bob"), "wait", "1")} {
		want(t, "outcome", must(worker.Run(t.Context(), request, run.Live{})).Outcome, run.OK)
	}
	if len(tenants) != 2 {
		t.Errorf("they would share resident processes, as %v", tenants)
	}
}
