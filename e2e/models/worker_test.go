package models

import (
	"fmt"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

func TestAWorkerGetsOnlyTheTokensThatItsCallerHasLeft(t *testing.T) {
	t.Parallel()
	e := newEndpoint(t)
	far := newProject(t, e, plainDeclarations, plainNodes, "server/grpc")
	far.Must("certs")
	worker := far.Start("worker", "--listen", "127.0.0.1:0", "--tls-ca", "certs/ca.pem", "--tls-cert", "certs/worker.pem", "--tls-key", "certs/worker.key")
	near := rig.New(t, map[string]string{
		"ael.cue": fmt.Sprintf(`workers: far: {address: %q, tls: {ca: "%[2]s/ca.pem", cert: "%[2]s/caller.pem", key: "%[2]s/caller.key"}}
calls: chat: {pack: "execution/process", program: "true", on: "far"}
grants: lead: {calls: ["chat"], limits: tokens: 215}`, worker.Printed["worker"], far.Dir+"/certs"),
		"main.ael": `node lead() { while true { call.chat(); } }`,
	}, "execution/process", "execution/remote")
	e.script(says("a"), says("b"))
	if envelope := ask(t, near, run.Limit, "lead"); total(envelope) != "220 reported" || e.requests()[1].Most >= 105 {
		t.Errorf("%s, after %+v", encode(envelope), e.requests())
	}
}
