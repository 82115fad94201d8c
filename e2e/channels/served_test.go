//go:build linux

// Package channels tests each way of reaching a served project, with real clients.
package channels

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

//go:embed testdata/ael.cue
var declarations string

const (
	token = "a-token-for-the-tests-0123456789"
	// bigID is changed by a trip through float64.
	bigID = "9223372036854775807"
)

// The callers ann and bob are of different tenants, and bob may call little.
const twoTenants = `
secrets: {ann: env: "ANN", bob: env: "BOB"}
callers: ann: {token: secret: "ann", tenant: "a", calls: ["*"]}
callers: bob: {token: secret: "bob", tenant: "b", calls: ["echo", "nap", "shell"]}
`

const bobsToken = "another-token-for-the-tests-98765"

func newProject(t *testing.T, more string) *rig.Project {
	t.Helper()
	p := rig.New(t, map[string]string{"ael.cue": declarations + more, "out/kept": "", "app.jar": ""},
		"execution/process", "execution/shell", "execution/terminal", "server/http", "server/mcp", "server/grpc")
	p.Env = []string{"AEL_TOKEN=" + token, "ANN=" + token, "BOB=" + bobsToken}
	return p
}

type served struct {
	*rig.Project
	*rig.Server
	t *testing.T
}

// serve starts the test project, with more declarations, on every channel.
func serve(t *testing.T, more string, flags ...string) *served {
	t.Helper()
	return serveProject(t, newProject(t, more), flags...)
}

func serveProject(t *testing.T, p *rig.Project, flags ...string) *served {
	t.Helper()
	// A test's own folder has too long a name for a socket.
	folder, err := os.MkdirTemp("", "ael")
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(folder) })
	const free = "127.0.0.1:0"
	return &served{p, p.Serve(append(flags, "--http", free, "--mcp", free, "--grpc", free, "--socket", filepath.Join(folder, "socket"))...), t}
}

// on is the same server, for a subtest.
func (s *served) on(t *testing.T) *served { return &served{s.Project, s.Server, t} }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantAll(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%.3000s", want, text)
		}
	}
}

func wantNone(t testing.TB, text string, unwanted ...string) {
	t.Helper()
	for _, each := range unwanted {
		if strings.Contains(text, each) {
			t.Errorf("want no %q in:\n%.3000s", each, text)
		}
	}
}

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.2000q", err, text)
	}
	return value
}

// limited ends with the test, or after two minutes.
func limited(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

// request makes one with the token. Headers are written "Name: value", and replace others.
func request(ctx context.Context, method, url, body string, headers ...string) *http.Request {
	made, _ := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	for _, header := range append([]string{"Authorization: Bearer " + token}, headers...) {
		name, value, _ := strings.Cut(header, ": ")
		if made.Header.Set(name, value); name == "Host" {
			made.Host = value
		}
	}
	return made
}

type response struct {
	status int
	header http.Header
	body   string
}

func send(client *http.Client, request *http.Request) (response, error) {
	got, err := client.Do(request)
	if err != nil {
		return response{}, err
	}
	defer got.Body.Close()
	body, err := io.ReadAll(got.Body)
	return response{got.StatusCode, got.Header, string(body)}, err
}

// http sends a request such as "GET /v1/calls", and wants that status.
func (s *served) http(status int, line, body string, headers ...string) response {
	s.t.Helper()
	method, url, _ := strings.Cut(line, " ")
	if strings.HasPrefix(url, "/") {
		url = s.Printed["http"] + url
	}
	got, err := send(http.DefaultClient, request(limited(s.t), method, url, body, headers...))
	if err != nil || got.status != status {
		s.t.Fatalf("%s: want %d, got %d, %v: %.1000s", line, status, got.status, err, got.body)
	}
	return got
}

func (s *served) runs() []run.Record {
	s.t.Helper()
	return decode[map[string][]run.Record](s.t, s.http(200, "GET /v1/runs?count=1000", "").body)["runs"]
}

var naps atomic.Int64

// A nap is a long sleep whose process can be told from all others.
type nap struct {
	t       *testing.T
	under   int
	seconds string
}

func newNap(t *testing.T, under *exec.Cmd) nap {
	return nap{t, under.Process.Pid, fmt.Sprintf("600.%d1%d1", os.Getpid(), naps.Add(1))}
}

func (n nap) input() string { return `{"seconds":` + n.seconds + `}` }

func (n nap) is(pid int) bool {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return bytes.Equal(line, []byte("sleep\x00"+n.seconds+"\x00"))
}

// await waits until it sleeps, and returns a wait for its process to be gone.
func (n nap) await() (gone func()) {
	n.t.Helper()
	pid := 0
	rig.Eventually(n.t, "the nap begins", func() bool {
		family := rig.Family(n.under)
		if at := slices.IndexFunc(family, n.is); at >= 0 {
			pid = family[at]
		}
		return pid != 0
	})
	return func() {
		n.t.Helper()
		rig.Eventually(n.t, "the nap's process is gone", func() bool { return !n.is(pid) })
	}
}

// node runs a script of testdata/ to its end.
func node(t *testing.T, npmPackage, script string, args ...string) {
	t.Helper()
	command := exec.CommandContext(limited(t), rig.Need(t, "node24"), append([]string{filepath.Join("testdata", script)}, args...)...)
	command.Env = append(os.Environ(), "NODE_MODULES="+rig.NodeModules(t, npmPackage), "TOKEN="+token)
	command.WaitDelay = 5 * time.Second
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
}
