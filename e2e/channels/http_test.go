//go:build linux

package channels

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

const asBob = "Authorization: Bearer " + bobsToken

func TestHTTP(t *testing.T) {
	t.Parallel()
	shared := serve(t, twoTenants, "--allow-host", "tools.example")

	t.Run("strangers and other sites are refused, and nothing runs", func(t *testing.T) {
		s := shared.on(t)
		for _, line := range []string{
			"POST /v1/calls/echo", "POST /v1/calls/nothing", "GET /v1/calls", "GET /v1/runs", "GET /v1/runs/1", "DELETE /v1/runs/1",
			"GET /openapi.json", "GET /metrics", "GET /v1/ws", "POST " + s.Printed["mcp"], "GET " + s.Printed["mcp"],
		} {
			for header, status := range map[string]int{
				"Authorization: ": 401, "Authorization: Bearer wrong": 401, "Authorization: Basic " + token: 401,
				"Origin: https://other.example": 403, "Origin: null": 403, "Host: other.example": 403,
			} {
				wantNone(t, s.http(status, line, `{"id":1}`, header).body, "echo")
			}
		}
		s.http(200, "GET /healthz", "", "Authorization: ")
		if runs := s.runs(); len(runs) != 0 {
			t.Errorf("these ran: %+v", runs)
		}
	})

	t.Run("a proxy may keep a public host that is allowed", func(t *testing.T) {
		s := shared.on(t)
		target, _ := url.Parse(s.Printed["http"])
		proxy := httptest.NewServer(httputil.NewSingleHostReverseProxy(target))
		defer proxy.Close()
		s.http(200, "POST "+proxy.URL+"/v1/calls/echo", `{"id":1}`, "Host: tools.example", "Origin: https://tools.example")
		wantAll(t, s.http(403, "POST "+proxy.URL+"/v1/calls/echo", `{"id":1}`, "Host: other.example").body, "--allow-host")
		wantAll(t, s.postMCP(toolCall(1, "echo", `{"id":1}`), "Host: tools.example"), `"outcome":"ok"`)
	})

	t.Run("mistakes are named", func(t *testing.T) {
		s := shared.on(t)
		wantAll(t, s.http(404, "POST /v1/calls/ecko", "").body, `"not_found"`, "echo")
		wantAll(t, s.http(404, "GET /calls", "").body, "/v1/calls")
		wantAll(t, s.http(405, "GET /v1/calls/echo", "").header.Get("Allow"), "POST")
		wantAll(t, s.http(400, "POST /v1/calls/echo?id=1", "").body, "the input goes in the body")
		wantAll(t, s.http(400, "POST /v1/calls/echo", "id=1").body, `"bad_input"`)
		wantAll(t, s.http(400, "POST /v1/calls/echo", "x", "Content-Encoding: gzip").body, "uncompressed")
		wantAll(t, s.http(400, "POST /v1/calls/echo", `{"id":-1}`, "Prefer: respond-async").body, `"path":"id"`)
		wantAll(t, s.http(400, "POST /v1/calls/echo", `{"id":-1}`, "Accept: text/event-stream").body, "event: outcome")
		s.http(404, "POST /v1/calls/ecko", "", "Accept: text/event-stream")
		s.http(400, "GET /v1/ws", "")
		s.http(400, "GET /v1/runs?count=0", "")
	})

	t.Run("a file as Windows saves it is the same input", func(t *testing.T) {
		for _, body := range []string{"\ufeff{\r\n\"id\": 7\r\n}\r\n", "\xff\xfe{\x00\"\x00i\x00d\x00\"\x00:\x007\x00}\x00"} {
			wantAll(t, shared.on(t).http(200, "POST /v1/calls/echo", body).body, `"result":{"id":7}`)
		}
	})

	t.Run("the query lowers a limit", func(t *testing.T) {
		wantAll(t, shared.on(t).http(422, "POST /v1/calls/nap?deadline=100ms&grace=50ms", `{"seconds":600}`).body, `"outcome":"deadline"`)
	})

	t.Run("a stream has output, items and then the outcome", func(t *testing.T) {
		got := shared.on(t).http(200, "POST /v1/calls/counts", "", "Accept: text/event-stream")
		wantAll(t, got.body, "event: stderr\ndata: {\"text\":\"step 1 é", "event: stdout\n", "event: item\ndata: {\"n\":3}\n\n")
		if envelope := decode[run.Envelope](t, lastData(got.body)); envelope.ID != got.header.Get("Ael-Run-Id") || envelope.Report == nil {
			t.Errorf("got %+v", got)
		}
	})

	t.Run("hanging up stops the program", func(t *testing.T) {
		s := shared.on(t)
		for _, way := range []string{"buffered", "streamed", "mcp", "mcp session"} {
			nap := newNap(t, s.Server.Command)
			address, body, headers := s.Printed["http"]+"/v1/calls/nap", nap.input(), []string(nil)
			switch way {
			case "streamed":
				headers = []string{"Accept: text/event-stream"}
			case "mcp session":
				headers = []string{s.openSession()}
				fallthrough
			case "mcp":
				address, body, headers = s.Printed["mcp"], toolCall(1, "nap", body), append(headers, mcpHeaders...)
			}
			ctx, hangUp := context.WithCancel(t.Context())
			go func() { _, _ = send(http.DefaultClient, request(ctx, "POST", address, body, headers...)) }()
			gone := nap.await()
			hangUp()
			gone()
		}
	})

	t.Run("a long run is its tenant's to ask about and cancel", func(t *testing.T) {
		s := shared.on(t)
		nap := newNap(t, s.Server.Command)
		location := s.http(202, "POST /v1/calls/nap", nap.input(), "Prefer: respond-async").header.Get("Location")
		gone := nap.await()
		s.http(404, "GET "+location, "", asBob)
		s.http(404, "GET "+location, "", asBob, "Accept: text/event-stream")
		s.http(404, "DELETE "+location, "", asBob)
		wantNone(t, s.http(200, "GET /v1/runs", "", asBob).body, "nap")
		s.http(202, "GET "+location, "")
		wantAll(t, s.http(200, "DELETE "+location, "").body, `"outcome":"cancelled"`)
		gone()
		wantAll(t, s.http(200, "GET "+location, "").body, `"outcome":"cancelled"`, "napping")
		wantAll(t, s.http(200, "GET "+location, "", "Accept: text/event-stream").body, "event: outcome")
	})

	t.Run("the same key gives the same run", func(t *testing.T) {
		s := shared.on(t)
		const key = "Idempotency-Key: once"
		id := func(got response) string { return decode[run.Envelope](t, got.body).ID }
		first := id(s.http(200, "POST /v1/calls/echo", `{"id":1}`, key))
		if id(s.http(200, "POST /v1/calls/echo", `{"id":1}`, key)) != first || id(s.http(200, "POST /v1/calls/echo", `{"id":1}`, key, asBob)) == first {
			t.Error("a key is not its caller's own")
		}
		s.http(409, "POST /v1/calls/echo", `{"id":2}`, key)
	})

	t.Run("a caller sees only its own calls and figures", func(t *testing.T) {
		s := shared.on(t)
		s.http(200, "POST /v1/calls/words", "")
		for _, line := range []string{"GET /v1/calls", "GET /openapi.json", "GET /metrics", "GET /v1/runs"} {
			wantAll(t, s.http(200, line, "").body, "words")
			wantNone(t, s.http(200, line, "", asBob).body, "words")
		}
		wantAll(t, s.http(200, "GET /metrics", "").body, `ael_runs_total{call="words",channel="http",outcome="ok",tenant="a"} 1`)
		s.postMCP(toolCall(1, "words", "{}"))
		wantAll(t, s.http(200, "GET /metrics", "").body, `ael_runs_total{call="words",channel="mcp",outcome="ok",tenant="a"} 1`)
		wantAll(t, s.http(403, "POST /v1/calls/words", "", asBob).body, `"outcome":"denied"`)
	})

	t.Run("the OpenAPI document is the one that is exported", func(t *testing.T) {
		s := shared.on(t)
		got, want := s.http(200, "GET /openapi.json", "").body, s.Must("export", "openapi").Stdout
		if wantAll(t, got, `"/v1/calls/echo"`); got != want {
			t.Errorf("served:\n%.500s\nexported:\n%.500s", got, want)
		}
	})
}

// openSession returns the header of a new MCP session.
func (s *served) openSession(headers ...string) string {
	s.t.Helper()
	got := s.http(200, "POST "+s.Printed["mcp"], fmt.Sprintf(initialize, "{}"), append(headers, mcpHeaders...)...)
	return "Mcp-Session-Id: " + got.header.Get("Mcp-Session-Id")
}

func TestTLSKnowsCallersByTheirCertificates(t *testing.T) {
	t.Parallel()
	p := newProject(t, `callers: robot: calls: ["echo"]`)
	p.SelfSigned("localhost", "localhost")
	p.Write("clients.pem", p.SelfSigned("robot", "robot")+p.SelfSigned("stranger", "stranger"))
	s := serveProject(t, p, "--tls-cert", "localhost.pem", "--tls-key", "localhost.key", "--tls-ca", "clients.pem")
	curl := func(args ...string) string {
		command := exec.CommandContext(limited(t), rig.Need(t, "curl"), append(args, "-sSi", "--noproxy", "*", "--cacert", "localhost.pem")...)
		command.Dir = p.Dir
		output, _ := command.CombinedOutput()
		return string(output)
	}
	echo := strings.Replace(s.Printed["http"], "127.0.0.1", "localhost", 1) + "/v1/calls/echo"
	wantAll(t, curl("--cert", "robot.pem", "--key", "robot.key", "-d", `{"id":1}`, echo), "HTTP/2 200", `"result":{"id":1}`)
	wantAll(t, curl("--cert", "stranger.pem", "--key", "stranger.key", "-d", `{"id":1}`, echo), "HTTP/2 401")
	wantAll(t, curl("-d", `{"id":1}`, echo), "HTTP/2 401")
	wantAll(t, curl("--cert", "robot.pem", "--key", "robot.key", "--json", toolCall(1, "echo", `{"id":1}`), "-H", mcpHeaders[1],
		strings.Replace(s.Printed["mcp"], "127.0.0.1", "localhost", 1)), `"structuredContent":{"id":1}`)
}
