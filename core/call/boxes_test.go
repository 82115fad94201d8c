package call

import (
	"fmt"
	"testing"

	"github.com/ael-lang/ael/core/call/ready"
	"github.com/ael-lang/ael/core/packs/plans"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

func TestACallerThatNamesManyTenantsPushesOutOnlyItsOwnResidents(t *testing.T) {
	engine := NewEngine(&project.Project{Dir: t.TempDir()})
	defer engine.Close()
	a := engine.newAttempt(&project.Call{}, &run.Request{}, run.Live{})
	a.plan = &plans.Plan{}
	poolOf := func(tenant string) *ready.Pool { return a.readyPool(ready.Resident, tenant) }
	others, regular := poolOf("other/acme"), poolOf("ci/regular")
	for i := range 3 * mostNamedTenants {
		poolOf(fmt.Sprint("ci/", i))
		poolOf("ci/regular")
	}
	if count := len(a.pool().ready); count != mostNamedTenants+1 || poolOf("other/acme") != others || poolOf("ci/regular") != regular {
		t.Errorf("there are %d pools, or one that was in use is gone", count)
	}
}
