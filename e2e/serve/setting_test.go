//go:build linux

package serve

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/ael-lang/ael/schemas/run"
)

func TestProgramsCannotReadTheServersKeysOrToken(t *testing.T) {
	p := newProject(t, `calls: show: {pack: "execution/process", program: "cat", input: file: string, args: [{from: "file"}], permissions: read: ["certs"]}
calls: env: {pack: "execution/process", program: "env", env: {AEL_TOKEN: inherit: true, OTHER: inherit: true}}`)
	p.Env = append(p.Env, "OTHER=passed")
	p.Must("certs")
	_, c := serve(p, "--tls-cert", "certs/worker.pem", "--tls-key", "certs/worker.key", "--tls-ca", "certs/ca.pem")
	authority, _ := os.ReadFile(filepath.Join(p.Dir, "certs/ca.pem"))
	secure := &tls.Config{RootCAs: x509.NewCertPool()}
	secure.RootCAs.AppendCertsFromPEM(authority)
	c.Transport = &http.Transport{TLSClientConfig: secure}

	c.want(t, 200, "show", `{"file":"certs/worker.pem"}`)
	for _, key := range []string{"worker", "ca"} {
		if _, got := c.post("show", `{"file":"certs/`+key+`.key"}`); got.Outcome == "" || strings.Contains(string(got.Result), "PRIVATE") {
			t.Errorf("%s.key: got %s", key, got.Outcome)
		}
	}
	if got := string(c.want(t, 200, "env", "").Result); !strings.Contains(got, "passed") || strings.Contains(got, c.token) {
		t.Errorf("the environment is %s", got)
	}
}

func TestThePrintedConfigWorksFromAnywhereWithNoEnvironment(t *testing.T) {
	p := newProject(t, "")
	var config struct {
		Servers map[string]struct {
			Command string            `json:"command"`
			Args    []string          `json:"args"`
			Env     map[string]string `json:"env"`
		} `json:"mcpServers"`
	}
	if err := json.Unmarshal([]byte(p.Must("mcp", "--print-config").Stdout), &config); err != nil {
		t.Fatal(err)
	}
	server := config.Servers["project"]
	command := exec.Command(server.Command, server.Args...)
	command.Dir, command.Env = "/", []string{"PATH="}
	for name, value := range server.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	command.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"echo","arguments":{"n":42}}}
`)
	if output, err := command.CombinedOutput(); err != nil || !strings.Contains(string(output), `"structuredContent":{"n":42}`) {
		t.Fatalf("got %v: %s", err, output)
	}
}

func TestEachRunHasASpanInItsCallersTrace(t *testing.T) {
	p := newProject(t, "")
	spans := make(chan *trace.Span, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var export collector.ExportTraceServiceRequest
		if body, _ := io.ReadAll(r.Body); proto.Unmarshal(body, &export) == nil {
			for _, span := range export.GetResourceSpans()[0].GetScopeSpans()[0].GetSpans() {
				spans <- span
			}
		}
	}))
	t.Cleanup(receiver.Close)
	const traceID, parent = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
	p.Env = append(p.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+receiver.URL, "OTEL_BSP_SCHEDULE_DELAY=10", "TRACEPARENT=00-"+traceID+"-"+parent+"-01")
	_, c := serve(p)
	for _, call := range []func() string{
		func() string {
			return c.want(t, 200, "echo", `{"n":1}`, "Traceparent", "00-"+traceID+"-"+parent+"-01").ID
		},
		func() string { return p.Call(run.BadInput, "echo").ID },
	} {
		id, span := call(), <-spans
		if hex.EncodeToString(span.GetTraceId()) != traceID || hex.EncodeToString(span.GetParentSpanId()) != parent || !strings.Contains(span.String(), id) {
			t.Fatalf("run %s: got %v", id, span)
		}
	}
}
