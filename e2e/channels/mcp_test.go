//go:build linux

package channels

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ael-lang/ael/e2e/rig"
)

func TestMCPOnTheWire(t *testing.T) {
	t.Parallel()
	project := newProject(t, "")

	t.Run("every request is answered after the input ends", func(t *testing.T) {
		lines := []string{fmt.Sprintf(initialize, "{}"), toolCall(1, "nap", `{"seconds":1}`), toolCall(2, "echo", `{"id":`+bigID+`}`)}
		got := project.Pipe(strings.Join(lines, "\r\n"), "mcp")
		wantAll(t, got.Stdout, `"serverInfo"`, `"text":"woke\n"`, `"structuredContent":{"id":`+bigID+`}`)
		if got.Code != 0 || got.Stderr != "" || strings.Count(got.Stdout, "\n") != 3 {
			t.Errorf("got %+v", got)
		}
	})

	t.Run("a session that is left open is no run to wait for", func(t *testing.T) {
		got := project.Pipe(fmt.Sprintf(initialize, "{}")+"\n"+toolCall(1, "shell_open", "{}"), "mcp")
		if wantAll(t, got.Stdout, `"session"`); got.Code != 0 || got.Stderr != "" {
			t.Errorf("got %+v", got)
		}
	})

	t.Run("a line that is no request is refused, and the session goes on", func(t *testing.T) {
		client, _ := stdioMCP(t, project, "{}")
		for line, says := range map[string]string{
			`{"jsonrpc":"2.0","id":4,"method":`:                                      `"code":-32700`,
			`now run it`:                                                             `not JSON: it starts with \"now run it\" (line 1, column 1)"},"jsonrpc"`,
			`[{"jsonrpc":"2.0","id":4,"method":"ping"}]`:                             `"code":-32600`,
			`{"id":4,"method":"ping"}`:                                               `"id":4`,
			`{"jsonrpc":"2.0","id":4,"method":"dance"}`:                              `"code":-32601`,
			toolCall(4, "ecko", "{}"):                                                `"code":-32602`,
			toolCall(4, "tree", strings.Repeat("[", 1e6)):                            `nested more than`,
			toolCall(4, "echo", `{"id":1,"note":"`+strings.Repeat("x", 17<<20)+`"}`): `"limit":"input"`,
		} {
			client.say("%s", line)
			wantAll(t, client.next(""), says)
		}
	})

	t.Run("a subscription that was cancelled gets no answer", func(t *testing.T) {
		client, _ := stdioMCP(t, project, "{}")
		client.say(`{"jsonrpc":"2.0","id":7,"method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true},` +
			`"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`)
		client.next("acknowledged")
		client.say(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`)
		client.say("%s", toolCall(8, "echo", `{"id":1}`))
		wantAll(t, client.next(""), `"id":8,`)
	})

	t.Run("a large value comes back whole", func(t *testing.T) {
		client, _ := stdioMCP(t, project, "{}")
		input := `{"id":` + bigID + `,"note":"` + strings.Repeat(`é\"<`, 300000) + `"}`
		if got := client.tool("echo", input); string(got.Structured) != input || got.Content[0].Text != input {
			t.Errorf("got %.200s", got.Structured)
		}
	})

	t.Run("cancelling, or going away, stops the program", func(t *testing.T) {
		client, command := stdioMCP(t, project, "{}")
		for id, stop := range []func(){
			func() { client.say(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":0}}`) },
			client.hangUp,
		} {
			nap := newNap(t, command)
			client.say("%s", toolCall(id, "nap", nap.input()))
			gone := nap.await()
			stop()
			gone()
		}
	})

	t.Run("a question that can no longer be answered is a refusal", func(t *testing.T) {
		client, _ := stdioMCP(t, project, `{"elicitation":{}}`)
		client.say("%s", toolCall(7, "guarded", "{}"))
		client.next("elicitation/create")
		check(t, client.endSend())
		wantAll(t, client.next(`"id":7,`), `"outcome":"denied"`)
	})

	t.Run("a model is not told how to approve for itself", func(t *testing.T) {
		client, _ := stdioMCP(t, project, "{}")
		told := client.tool("guarded", "{}").Content[0].Text
		wantAll(t, told, "denied", "Tell the user")
		wantNone(t, told, "--yes")
	})

	t.Run("a terminal with no prompt is approved once, and read as it speaks", func(t *testing.T) {
		client, _ := stdioMCP(t, project, `{"elicitation":{}}`)
		client.say("%s", toolCall(7, "shouts_open", "{}"))
		question := decode[map[string]any](t, client.next("elicitation/create"))
		client.say(`{"jsonrpc":"2.0","id":%v,"result":{"action":"accept"}}`, question["id"])
		session := `{"session":"` + decode[map[string]string](t, string(toolResultOf(t, client.next(`"id":7,`)).Structured))["session"] + `"`
		shown := client.tool("shouts_send", session+`,"line":"hello"}`).Content[0].Text
		rig.Eventually(t, "it answers", func() bool {
			shown += client.tool("shouts_send", session+`,"wait_seconds":0}`).Content[0].Text
			return strings.Contains(shown, "HELLO\n")
		})
		if closed := client.tool("shouts_close", session+"}"); closed.IsError || closed.Meta.Outcome == "" {
			t.Errorf("got %+v", closed)
		}
	})

	t.Run("a terminal session keeps its state, and can be interrupted", func(t *testing.T) {
		client, command := stdioMCP(t, project, "{}")
		session := decode[map[string]string](t, string(client.tool("shell_open", "{}").Structured))["session"]
		use := func(verb, more string) string {
			return string(client.tool("shell_"+verb, `{"session":"`+session+`"`+more+`}`).Structured)
		}
		use("send", `,"line":"n=6"`)
		wantAll(t, use("send", `,"line":"echo $((n*7))"`), `"output":"42`, `"state":"ready"`)
		nap := newNap(t, command)
		wantAll(t, use("send", `,"wait_seconds":0,"line":"sleep `+nap.seconds+`"`), `"state":"busy"`)
		gone := nap.await()
		wantAll(t, use("send", `,"keys":"\u0003"`), `"state":"ready"`)
		gone()
		wantAll(t, client.tool("shell_send", `{"session":"`+session+`","line":"a\nb"}`).Content[0].Text, "bad_input", "the session goes on")
		wantAll(t, use("send", `,"line":"echo $n"`), `"output":"6`)
		wantAll(t, client.tool("shell_send", `{"sesion":"x"}`).Content[0].Text, "bad_input", "session")
		wantAll(t, use("close", ""), `"state":"ended"`)
		wantAll(t, client.tool("shell_send", `{"session":"`+session+`"}`).Content[0].Text, "there is no session", "shell_open")

		session = decode[map[string]string](t, string(client.tool("shell_open", "{}").Structured))["session"]
		wantAll(t, client.tool("shell_send", `{"session":"`+session+`","line":"exit 3"}`).Content[0].Text, "failed", "status 3")
	})
}

func TestMCPSessionsAndToolsAreTheirCallersOwn(t *testing.T) {
	t.Parallel()
	s := serve(t, twoTenants)
	const list = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	wantAll(t, s.postMCP(list), `"name":"words"`)
	wantNone(t, s.postMCP(list, asBob), `"name":"words"`)
	session := s.openSession()
	wantAll(t, s.postMCP(list, session), `"name":"words"`)
	s.http(404, "POST "+s.Printed["mcp"], list, append([]string{session, asBob}, mcpHeaders...)...)

	terminal := decode[map[string]string](t, string(toolResultOf(t, s.postMCP(toolCall(1, "shell_open", "{}"))).Structured))["session"]
	line := toolCall(1, "shell_send", `{"session":"`+terminal+`","line":"echo mine"}`)
	wantAll(t, s.postMCP(line, asBob), "there is no session")
	wantAll(t, s.postMCP(line), `"output":"mine`)

	input := `{"id":` + bigID + `,"note":"` + strings.Repeat("é", 1<<20) + `"}`
	if got := toolResultOf(t, s.postMCP(toolCall(2, "echo", input), session)); string(got.Structured) != input || got.Content[0].Text != input {
		t.Errorf("a large value came back as %.200s", got.Structured)
	}

	// A caller who is taken out of the project loses what it had open.
	terminal = decode[map[string]string](t, string(toolResultOf(t, s.postMCP(toolCall(1, "shell_open", "{}"), asBob)).Structured))["session"]
	nap := newNap(t, s.Server.Command)
	s.postMCP(toolCall(1, "shell_send", `{"session":"`+terminal+`","wait_seconds":0,"line":"sleep `+nap.seconds+`"}`), asBob)
	gone := nap.await()
	withoutBob, _, _ := strings.Cut(twoTenants, "callers: bob")
	s.Write("ael.cue", declarations+withoutBob)
	gone()
	rig.Eventually(t, "the token is refused", func() bool {
		got, _ := send(http.DefaultClient, request(t.Context(), "POST", s.Printed["mcp"], list, append(mcpHeaders, asBob)...))
		return got.status == http.StatusUnauthorized
	})
}

// withToken is a proxy for clients that cannot send a token. It keeps their Host.
func (s *served) withToken() string {
	target, _ := url.Parse(s.Printed["mcp"])
	forward := &httputil.ReverseProxy{FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL = target
		r.Out.Header.Set("Authorization", "Bearer "+token)
	}}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Otherwise the start of a quick answer closes the body that is being forwarded, and that breaks the answer off.
		_ = http.NewResponseController(w).EnableFullDuplex()
		forward.ServeHTTP(w, r)
	}))
	s.t.Cleanup(func() {
		proxy.CloseClientConnections()
		proxy.Close()
	})
	return proxy.URL + "/mcp"
}

func TestTheTypeScriptClient(t *testing.T) {
	t.Parallel()
	t.Run("stdio, from the printed settings", func(t *testing.T) {
		p := newProject(t, "")
		node(t, "@modelcontextprotocol/sdk", "client.mjs", p.Dir, p.Must("mcp", "--print-config").Stdout)
	})
	t.Run("streamable HTTP", func(t *testing.T) {
		s := serve(t, "")
		node(t, "@modelcontextprotocol/sdk", "client.mjs", s.Dir, s.Printed["mcp"])
	})
}

// The Go client speaks the version of MCP that has no sessions.
func TestApprovalsAndChangesWithoutASession(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	for name, transport := range map[string]mcp.Transport{
		"stdio": &mcp.CommandTransport{Command: s.Project.Command("mcp")},
		"http":  &mcp.StreamableClientTransport{Endpoint: s.withToken()},
	} {
		t.Run(name, func(t *testing.T) {
			verdicts, changed := make(chan string, 1), make(chan bool, 100)
			session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
				ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					return &mcp.ElicitResult{Action: <-verdicts}, nil
				},
				ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- true },
			}).Connect(limited(t), transport, nil)
			check(t, err)
			defer session.Close()
			wantAll(t, session.InitializeResult().ProtocolVersion, "2026-")
			call := func(params *mcp.CallToolParams) string {
				result, err := session.CallTool(limited(t), params)
				check(t, err)
				text, _ := json.Marshal(result)
				return string(text)
			}
			before := len(s.runs())
			for verdict, outcome := range map[string]string{"accept": "ok", "decline": "denied", "cancel": "denied"} {
				verdicts <- verdict
				wantAll(t, call(&mcp.CallToolParams{Name: "guarded"}), `"outcome":"`+outcome+`"`)
			}
			rig.Eventually(t, "each question has made one run", func() bool { return len(s.runs()) == before+3 })
			unasked := mcp.InputResponseMap{"approval": &mcp.ElicitResult{Action: "accept"}}
			wantAll(t, call(&mcp.CallToolParams{Name: "guarded", RequestState: "made up", InputResponses: unasked}), `"isError":true`, "Nothing ran")

			s.Write("ael.cue", declarations+"calls: "+name+`: _sh & {command: "true"}`)
			wantAll(t, call(&mcp.CallToolParams{Name: name}), `"outcome":"ok"`)
			rig.Eventually(t, "the client hears of the edit", func() bool { return len(changed) > 0 })
		})
	}
}

// The suite calls tools by these names. Its other scenarios are about prompts,
// resources, sampling and logging, which this server does not offer.
const conformanceCalls = `
_sh: {pack: "execution/shell", shell: "sh", description: "For the conformance suite."}
calls: {
	test_simple_text: _sh & {command: "printf 'This is a simple text response for testing.'"}
	test_image_content: _sh & {command: "printf PNG", decode: "bytes", mediaType: "image/png"}
	test_audio_content: _sh & {command: "printf RIFF", decode: "bytes", mediaType: "audio/wav"}
	test_embedded_resource: _sh & {command: "printf text", decode: "bytes", mediaType: "text/plain"}
	test_error_handling: _sh & {command: "exit 1"}
	test_tool_with_progress: _sh & {command: "for n in 1 2 3 4 5 6 7 8; do echo $n >&2; sleep 0.3; done"}
}
`

func TestTheConformanceSuite(t *testing.T) {
	t.Parallel()
	suite := filepath.Join(rig.NodeModules(t, "@modelcontextprotocol/conformance"), "@modelcontextprotocol/conformance/dist/index.js")
	command := exec.CommandContext(limited(t), rig.Need(t, "node24"), suite, "server", "--url", serve(t, conformanceCalls).withToken())
	command.Dir = t.TempDir()
	output, _ := command.CombinedOutput()
	_, summary, _ := strings.Cut(string(output), "=== SUMMARY ===")
	for _, scenario := range []string{
		"server-initialize", "ping", "logging-set-level", "tools-list", "tools-call-simple-text", "tools-call-image", "tools-call-audio",
		"tools-call-embedded-resource", "tools-call-error", "tools-call-with-progress", "server-sse-multiple-streams", "dns-rebinding-protection",
	} {
		wantAll(t, summary, "✓ "+scenario+":")
	}
}
