package node

import (
	"context"
	"testing"

	"github.com/ael-lang/ael/schemas/run"
)

func TestARunIsNotToldWhatAnotherTenantsStoredValueCost(t *testing.T) {
	carry := accounted(func(context.Context, *run.Request, run.Live) *run.Envelope {
		return &run.Envelope{Outcome: run.OK, Started: true, Report: &run.Report{CPUMS: new(5.0), Tokens: noTokens}}
	})
	for tenant, counted := range map[string]bool{"ours": true, "theirs": false} {
		h := &host{request: &run.Request{Who: run.Identity{Tenant: "ours"}}, report: run.Report{Tokens: noTokens}}
		carry(context.WithValue(t.Context(), senderKey{}, h), &run.Request{Who: run.Identity{Tenant: tenant}}, run.Live{})
		if (h.report.CPUMS != nil) != counted {
			t.Errorf("a value of %s: want counted to be %v", tenant, counted)
		}
	}
}
