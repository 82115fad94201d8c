package language_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

const servedProject = `
calls: twice: {pack: "execution/shell", shell: "sh", command: "echo $(($1 * 2))", input: n: int, args: [{from: "n"}], result: int}
calls: waits: {pack: "execution/shell", shell: "sh", command: "echo waiting >&2; exec sleep 600"}
grants: add: calls: ["twice"]
grants: stuck: calls: ["waits"]
expose: ["add", "count"]
`

func servedNodes(extra int) string {
	return fmt.Sprintf(`
# Doubles, and adds a little.
node add(n: int) -> int { return call.twice({n: n}) + %d; }
node count(to: int) -> stream<int> { for i in range(to) { yield i; } }
node stuck() { call.waits(); }
`, extra)
}

func served(t *testing.T, packs ...string) *rig.Project {
	t.Parallel()
	return rig.New(t, map[string]string{"ael.cue": servedProject, "main.ael": servedNodes(1)}, append(packs, "execution/shell")...)
}

func post(t *testing.T, server *rig.Server, name, input, accept string) string {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.Printed["http"]+"/v1/calls/"+name, strings.NewReader(input))
	request.Header = http.Header{"Authorization": {"Bearer " + server.Printed["token"]}, "Content-Type": {"application/json"}, "Accept": {accept}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.Status + " " + string(body)
}

func TestExposedNodesAreServedAndReloaded(t *testing.T) {
	p := served(t, "server/http", "server/grpc")
	sockets, err := os.MkdirTemp("", "ael") // A test's own folder is too long for a socket's name.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(sockets) })
	// With room for one run, a node's calls must not wait for a second place.
	server := p.Serve("--http", "127.0.0.1:0", "--grpc", "127.0.0.1:0", "--socket", filepath.Join(sockets, "s"), "--max-runs", "1")
	const anyType = "*/*"
	wantText(t, post(t, server, "add", `{"n": 20}`, anyType), "200 OK", `"result":41`, `"status":"unknown"`)
	wantText(t, post(t, server, "add", `{"n": "x"}`, anyType), "400 ", `"outcome":"bad_input"`)
	wantText(t, post(t, server, "count", `{"to": 2}`, "text/event-stream"), "event: item", `"result":[0,1]`)
	wantText(t, post(t, server, "stuck", `{}`, anyType), "404 ")
	wantText(t, post(t, server, "twice", `{"n": 1}`, anyType), "404 ")
	wantText(t, p.Must("export", "proto").Stdout, "rpc Add(")

	socket, err := net.Dial("unix", server.Printed["socket"])
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	var replies rig.Output
	go func() { _, _ = io.Copy(&replies, socket) }()
	fmt.Fprintln(socket, `{"ref": 1, "call": "add", "input": {"n": 1}}`)
	replies.Await(t, `"result":3`)

	grpcurl := p.Command()
	grpcurl.Path = rig.Need(t, "grpcurl")
	grpcurl.Args = []string{"grpcurl", "-plaintext", "-H", "authorization: Bearer " + server.Printed["token"], "-d", `{"n": 50}`, server.Printed["grpc"], "ael.calls.Calls/Add"}
	output, _ := grpcurl.CombinedOutput()
	wantText(t, string(output), "101")

	p.Write("main.ael", servedNodes(100))
	wantText(t, post(t, server, "add", `{"n": 20}`, anyType), `"result":140`)
	p.Write("main.ael", servedNodes(100)+"fn broken(")
	wantText(t, post(t, server, "add", `{"n": 20}`, anyType), `"result":140`)
	server.Log.Await(t, "main.ael:6:")
}

func TestExposedNodeIsAnMCPTool(t *testing.T) {
	answers := served(t, "server/mcp").Pipe(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}
{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"add","arguments":{"n":20}}}
`, "mcp")
	wantText(t, answers.Stdout+answers.Stderr, "Doubles, and adds a little.", `"structuredContent":{"result":41}`)
}

func TestCancellingANodeCancelsItsCalls(t *testing.T) {
	command := served(t).Command("run", "stuck")
	var output rig.Output
	command.Stderr = &output
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	output.Await(t, "waiting")
	family := rig.Family(command.Process.Pid)
	if err := command.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if _ = command.Wait(); command.ProcessState.ExitCode() != run.Cancelled.ExitCode() || len(family) < 2 {
		t.Fatalf("%v, of %d processes:\n%s", command.ProcessState, len(family), &output)
	}
	for _, pid := range family {
		rig.Eventually(t, "the call's processes are gone", func() bool {
			commandLine, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
			return len(commandLine) == 0
		})
	}
}
