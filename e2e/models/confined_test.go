package models

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

// packsAtWork runs a node, and tells what each pack has while the model is being asked.
func packsAtWork(t *testing.T, p *rig.Project, e *endpoint, node string) (seen []string) {
	asked, looked := make(chan struct{}), make(chan struct{})
	e.script(func(w http.ResponseWriter, r *http.Request) {
		close(asked)
		<-looked
		says("done")(w, r)
	})
	command := p.Command("run", node)
	command.Stderr = t.Output()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	select {
	case <-asked:
	case err := <-ended:
		t.Fatalf("the model was not asked: %v", err)
	}
	ours, _ := os.Readlink("/proc/self/ns/net")
	for _, pid := range rig.Family(command.Process.Pid) {
		proc := fmt.Sprint("/proc/", pid)
		if program, _ := os.Readlink(proc + "/exe"); !strings.Contains(program, "memfd:ael-pack") {
			continue
		}
		network, _ := os.Readlink(proc + "/ns/net")
		_, err := os.Stat(proc + "/root" + rig.Checkout() + "/go.mod")
		seen = append(seen, fmt.Sprintf("our network: %t, our files: %t", network == ours, err == nil))
	}
	close(looked)
	if err := <-ended; err != nil {
		t.Error(err)
	}
	return seen
}

func TestAModelsPackHasOnlyItsOwnAddress(t *testing.T) {
	t.Parallel()
	e := newEndpoint(t)
	e.URL = strings.Replace(e.URL, "127.0.0.1", "localhost", 1)
	for declared, want := range map[string]string{"": "[our network: false, our files: false]", `models: main: network: "any"`: "[our network: true, our files: false]"} {
		if got := fmt.Sprint(packsAtWork(t, newProject(t, e, plainDeclarations+declared, plainNodes), e, "chat")); got != want {
			t.Errorf("with %q: got %s, want %s", declared, got, want)
		}
	}
}

func TestAConfinedPackReadsTheAuthorityThatIsNamed(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(says("hello"))
	defer server.Close()
	p := newProject(t, &endpoint{URL: server.URL}, plainDeclarations, plainNodes)
	wantIn(t, ask(t, p, run.Unavailable, "chat").Error.Message, "certificate")
	p.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	p.Env = append(p.Env, "SSL_CERT_FILE=ca.pem")
	ask(t, p, run.OK, "chat")
}

func TestAHostWithoutNamespacesRefusesAModelUnlessItMayReachAnyNetwork(t *testing.T) {
	t.Parallel()
	e := newEndpoint(t)
	e.script(says("hello"))
	for declared, want := range map[string]string{"": `declare network: "any"`, `models: main: network: "any"`: `"result":"hello"`} {
		// The limit is that of a user namespace made for the purpose. Its root needs no other, until it has no capabilities.
		command := newProject(t, e, plainDeclarations+declared, plainNodes).Command("run", "chat", "--json")
		command.Path, _ = exec.LookPath("unshare")
		command.Args = append([]string{"unshare", "--map-root-user", "sh", "-c", `echo 0 >/proc/sys/user/max_user_namespaces && exec setpriv --bounding-set=-all "$@"`, "sh"}, command.Args...)
		output, _ := command.CombinedOutput()
		wantIn(t, strings.ReplaceAll(string(output), `\"`, `"`), want)
	}
}
