//go:build linux

// Package serve tests the life of a server: edits, restarts, draining and records.
package serve

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

const calls = `
calls: echo: {pack: "execution/process", program: "cat", input: n: int, result: n: int}
calls: wait: {
	pack: "execution/shell", shell: "sh", permissions: write: ["out"]
	command: "echo ran >>out/started; until [ -e out/go ]; do sleep 0.02; done; printf done"
}
`

func newProject(t *testing.T, more string) *rig.Project {
	t.Parallel()
	p := rig.New(t, map[string]string{"ael.cue": calls + more, "out/.keep": ""}, "execution/process", "execution/shell", "server/http", "server/mcp")
	p.Env = append(p.Env, "AEL_TOKEN=open-sesame")
	return p
}

type client struct {
	*http.Client
	url, token string
}

func serve(p *rig.Project, args ...string) (*rig.Server, client) {
	s := p.Serve(append([]string{"--http", "127.0.0.1:0"}, args...)...)
	return s, client{&http.Client{Transport: &http.Transport{}}, s.Printed["http"], "open-sesame"}
}

// post gives status 0 if there was no answer.
func (c client) post(call, input string, headers ...string) (int, run.Envelope) {
	request, _ := http.NewRequest(http.MethodPost, c.url+"/v1/calls/"+call, strings.NewReader(input))
	request.Header.Set("Authorization", "Bearer "+c.token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	var envelope run.Envelope
	response, err := c.Do(request)
	if err != nil {
		return 0, envelope
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	_ = json.Unmarshal(body, &envelope)
	return response.StatusCode, envelope
}

func (c client) status(call, input string) int {
	status, _ := c.post(call, input)
	return status
}

func (c client) want(t *testing.T, status int, call, input string, headers ...string) run.Envelope {
	t.Helper()
	got, envelope := c.post(call, input, headers...)
	if got != status {
		t.Fatalf("%s: got status %d, want %d: %+v", call, got, status, envelope.Error)
	}
	return envelope
}

// beginWait returns once the program is running.
func beginWait(t *testing.T, p *rig.Project, c client, headers ...string) <-chan run.Envelope {
	ended := make(chan run.Envelope, 1)
	go func() {
		_, envelope := c.post("wait", "", headers...)
		ended <- envelope
	}()
	rig.Eventually(t, "the program starts", func() bool { return p.Has("out/started") })
	return ended
}

func records(p *rig.Project, args ...string) (all []run.Record) {
	for line := range strings.Lines(p.Must(append([]string{"runs", "--json"}, args...)...).Stdout) {
		var record run.Record
		_ = json.Unmarshal([]byte(line), &record)
		all = append(all, record)
	}
	return all
}

func commandLine(pid int) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return string(text)
}

func find(t *testing.T, s *rig.Server, text string) int {
	for _, pid := range rig.Family(s.Command.Process.Pid) {
		if strings.Contains(commandLine(pid), text) {
			return pid
		}
	}
	t.Fatalf("no process has %q", text)
	return 0
}

func TestAnEditTakesEffectAndABrokenOneDoesNot(t *testing.T) {
	p := newProject(t, "")
	s, c := serve(p)
	ended := beginWait(t, p, c)
	c.want(t, 404, "hello", "")
	const hello = `calls: hello: {pack: "execution/process", program: "echo", args: [%q]}`
	for _, word := range []string{"one", "two"} {
		p.Write("ael.cue", fmt.Sprintf(hello, word))
		if got := c.want(t, 200, "hello", ""); string(got.Result) != `"`+word+`\n"` {
			t.Fatalf("got %s", got.Result)
		}
	}
	p.Write("ael.cue", `calls: hello: {pack: "execution/process", programme: "echo"}`)
	c.want(t, 200, "hello", "")
	s.Log.Await(t, "programme")
	p.Write("ael.cue", calls)
	c.want(t, 404, "hello", "")
	s.Log.Await(t, "the project is sound again")
	p.Write("out/go", "")
	if got := <-ended; got.Outcome != run.OK {
		t.Fatalf("the run that was in progress: %+v", got.Error)
	}
}

func TestAReplacedTokenStopsWorking(t *testing.T) {
	p := newProject(t, `secrets: ci: file: "ci.token"
callers: ci: {token: secret: "ci", calls: ["echo"]}`)
	p.Write("ci.token", "\ufefffirst\r\n")
	_, c := serve(p)
	c.want(t, 401, "echo", `{"n":1}`)
	c.token = "first"
	c.want(t, 200, "echo", `{"n":1}`)
	c.want(t, 403, "wait", "")
	p.Write("ci.token", "second\n")
	rig.Eventually(t, "the old token is refused", func() bool { return c.status("echo", `{"n":1}`) == 401 })
	c.token = "second"
	rig.Eventually(t, "the new one is taken", func() bool { return c.status("echo", `{"n":1}`) == 200 })
}

func TestAnEditThatLocksCallersOutIsPrinted(t *testing.T) {
	const callers = `secrets: {ann: file: "ann.token", bob: file: "bob.token"}
callers: {ann: {token: secret: "ann", calls: ["echo"]}, bob: {token: secret: "bob", calls: ["echo"]}}
`
	p := newProject(t, callers)
	p.Env = append(p.Env, "AEL_TOKEN=")
	p.Write("ann.token", "first")
	p.Write("bob.token", "second")
	s, _ := serve(p)
	p.Write("bob.token", "first")
	s.Log.Await(t, "callers ann and bob have the same token")
	p.Write("bob.token", "second")
	s.Log.Await(t, "tokens are sound again")
	p.Write("ael.cue", calls+"\n"+strings.Replace(callers, "bob.token", "missing.token", 1))
	s.Log.Await(t, "missing.token")
	p.Write("ael.cue", calls)
	s.Log.Await(t, "declares no callers")
}

func TestSIGTERMLetsRunsEnd(t *testing.T) {
	p := newProject(t, "")
	s, c := serve(p)
	ended := beginWait(t, p, c)
	// A service manager signals the pack too.
	_ = syscall.Kill(find(t, s, "server/http"), syscall.SIGTERM)
	_ = s.Command.Process.Signal(syscall.SIGTERM)
	s.Log.Await(t, "stopping")
	rig.Eventually(t, "new runs are refused", func() bool { return c.status("echo", `{"n":1}`) != 200 })
	p.Write("out/go", "")
	got := <-ended
	if <-s.Exited; got.Outcome != run.OK || s.Command.ProcessState.ExitCode() != 0 {
		t.Fatalf("got %+v, and %s:\n%s", got, s.Command.ProcessState, s.Log)
	}
}

func TestARunThatOutlastsTheDrainIsCancelled(t *testing.T) {
	p := newProject(t, "")
	s, c := serve(p, "--drain", "10ms")
	ended := beginWait(t, p, c)
	_ = s.Command.Process.Signal(syscall.SIGTERM)
	if got := <-ended; got.Outcome != run.Cancelled || !strings.Contains(got.Error.Message, "the server was stopping") {
		t.Fatalf("got %+v", got)
	}
}

func TestAPackThatDiesIsStartedAgainOnItsPort(t *testing.T) {
	p := newProject(t, "")
	s, c := serve(p, "--socket", "s.sock")
	beginWait(t, p, c)
	program := find(t, s, "out/started")
	_ = syscall.Kill(find(t, s, "server/http"), syscall.SIGKILL)
	rig.Eventually(t, "its run is stopped", func() bool { return commandLine(program) == "" })
	rig.Eventually(t, "it answers again", func() bool { return c.status("echo", `{"n":1}`) == 200 })
}

func TestAKeyedRunOfAKilledServerIsUnknownAndNotRunAgain(t *testing.T) {
	p := newProject(t, "")
	s, c := serve(p)
	beginWait(t, p, c, "Idempotency-Key", "k")
	pack := find(t, s, "server/http")
	_ = s.Command.Process.Kill()
	rig.Eventually(t, "its pack is gone", func() bool { return commandLine(pack) == "" })
	p.Write("out/go", "")
	_, c = serve(p)
	got := c.want(t, 422, "wait", "", "Idempotency-Key", "k")
	if lines, _ := os.ReadFile(filepath.Join(p.Dir, "out/started")); got.Outcome != run.Unknown || string(lines) != "ran\n" {
		t.Fatalf("got %s, and the program wrote %q", got.Outcome, lines)
	}
}

func TestRunsShowsAndCancelsThoseOfOtherProcesses(t *testing.T) {
	p := newProject(t, "")
	_, c := serve(p)
	first := p.Call(run.OK, "echo", "n=1")
	second := c.want(t, 400, "echo", `{"n":"one"}`)
	if got := records(p); len(got) != 2 || got[1].ID != first.ID || got[1].Channel != "cli" || got[0].ID != second.ID || got[0].Outcome != run.BadInput {
		t.Fatalf("got %+v", got)
	}
	ended := beginWait(t, p, c)
	rig.Eventually(t, "the run is listed", func() bool { return len(records(p)) == 3 })
	id := records(p)[0].ID
	if got := p.Must("runs", id, "--cancel").Stdout; !strings.Contains(got, "cancelled") || (<-ended).Outcome != run.Cancelled {
		t.Fatalf("got %s", got)
	}
	if got := p.Run("runs", id, "--follow"); got.Code != run.Cancelled.ExitCode() {
		t.Fatalf("got %+v", got)
	}
}

func TestFollowShowsAServersRunAsItGoes(t *testing.T) {
	p := newProject(t, `calls: talks: {
	pack: "execution/process", program: "sh", permissions: read: ["gate"]
	args: ["-c", "echo early >&2; until [ -e gate/open ]; do sleep 0.05; done; echo late >&2; echo done"]
}`)
	p.Write("gate/kept", "")
	_, c := serve(p)
	_, accepted := c.post("talks", "", "Prefer", "respond-async")
	var shown rig.Output
	follow := p.Command("runs", accepted.ID, "--follow")
	follow.Stdout, follow.Stderr = &shown, &shown
	if err := follow.Start(); err != nil {
		t.Fatal(err)
	}
	rig.Eventually(t, "its first line is shown", func() bool { return strings.Contains(shown.String(), "early\n") })
	p.Write("gate/open", "")
	if err := follow.Wait(); err != nil || !strings.HasPrefix(shown.String(), "early\nlate\nID ") || !strings.Contains(shown.String(), `"done\n"`) {
		t.Fatalf("%v: %s", err, &shown)
	}
}

func TestEachOfManyClientsGetsItsOwnAnswerOrNoRoom(t *testing.T) {
	p := newProject(t, "")
	_, c := serve(p, "--max-runs", "4", "--max-queued", "50")
	statuses := make([]int, 500)
	var clients sync.WaitGroup
	for n := range statuses {
		clients.Go(func() {
			input := fmt.Sprintf(`{"n":%d}`, n)
			status, envelope := c.post("echo", input)
			if statuses[n] = status; status != 429 && string(envelope.Result) != input {
				t.Errorf("%s: got %d, %+v", input, status, envelope)
			}
		})
	}
	clients.Wait()
	answered := strings.Count(fmt.Sprint(statuses), "200")
	if got := len(records(p, "-n", "1000")); got != answered || answered < 54 {
		t.Fatalf("%d were answered, and %d recorded", answered, got)
	}
}

func TestWhatCannotBeServedIsRefusedAtTheStart(t *testing.T) {
	p := newProject(t, "")
	for args, want := range map[string]string{
		"":                                      "--http 127.0.0.1:8080",
		"--http 0.0.0.0:0":                      "--behind-proxy",
		"--http 8080":                           "a host and a port",
		"--http 127.0.0.1:0 --grpc 127.0.0.1:0": "ael pack add server/grpc",
		"--socket s --mcp :0":                   "in the clear",
		"--socket ael.cue":                      "not a socket",
		"--http 127.0.0.1:0 --tls-key ael.cue":  "--tls-cert",
		"--http 127.0.0.1:0 --tls-key ael.cue --tls-cert ael.cue": "PEM",
	} {
		if got := p.Run(strings.Fields("serve " + args)...); got.Code == 0 || !strings.Contains(got.Stderr, want) {
			t.Errorf("%s: got %+v", args, got)
		}
	}
	if p.Has("s") {
		t.Error("the socket was left behind")
	}
}
