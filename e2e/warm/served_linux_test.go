package warm

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

const common = `
_python: {pack: "execution/python", runtime: {path: *"/usr/bin/python3" | string, version: ">=3.9"}}
_node: {pack: "execution/javascript", runtime: version: ">=20"}
_shell: {pack: "execution/shell", shell: "sh"}
secrets: {ann: file: "ann.token", bob: file: "bob.token", key: {file: "key.txt", mask: false}, hidden: file: "hidden.txt"}
callers: {ann: {token: secret: "ann", calls: ["*"]}, bob: {token: secret: "bob", calls: ["*"]}}
`

// A site is a project that is being served.
type site struct {
	*rig.Project
	t      *testing.T
	server *rig.Server
	caller string
}

func project(t *testing.T, calls string, files map[string]string) *rig.Project {
	t.Parallel()
	p := rig.New(t, files)
	for name, text := range map[string]string{
		"ael.cue": common + calls, "out/.keep": "", "key.txt": "first-key", "hidden.txt": "never-shown",
		"ann.token": "token-of-the-caller-ann", "bob.token": "token-of-the-caller-bob",
	} {
		p.Write(name, text)
	}
	p.Must("pack", "add", "execution/python", "execution/javascript", "execution/shell", "execution/process", "execution/jvm", "execution/dotnet", "server/http")
	return p
}

func serve(t *testing.T, calls string, files map[string]string) site {
	return served(t, project(t, calls, files))
}

func served(t *testing.T, p *rig.Project) site {
	return site{p, t, p.Serve("--http", "127.0.0.1:0", "--max-runs", "16"), "ann"}
}

func (s site) post(ctx context.Context, call, input string) (envelope run.Envelope, err error) {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, s.server.Printed["http"]+"/v1/calls/"+call, strings.NewReader(input))
	request.Header.Set("Authorization", "Bearer token-of-the-caller-"+s.caller)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return envelope, err
	}
	defer response.Body.Close()
	return envelope, json.UnmarshalRead(response.Body, &envelope)
}

func (s site) want(outcome run.Outcome, call, input string) run.Envelope {
	s.t.Helper()
	envelope, err := s.post(s.t.Context(), call, input)
	if err != nil || envelope.Outcome != outcome {
		s.t.Fatalf("%s of %.200s: want %s, got %v and %.3000s", call, input, outcome, err, seen(envelope))
	}
	return envelope
}

func (s site) result(call, input string) string {
	s.t.Helper()
	return string(s.want(run.OK, call, input).Result)
}

// processes are the server's whose command lines hold the text.
func (s site) processes(text string) (found []int) {
	for _, pid := range rig.Family(s.server.Command.Process.Pid) {
		if line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)); strings.Contains(string(line), text) {
			found = append(found, pid)
		}
	}
	return found
}

// awaitWaiting returns once such a process is blocked in reading its standard input.
func (s site) awaitWaiting(text string) {
	s.t.Helper()
	rig.Eventually(s.t, text+" waits for its call", func() bool {
		for _, pid := range s.processes(text) {
			threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid))
			for _, thread := range threads {
				where, _ := os.ReadFile(thread + "/wchan")
				if name, _ := os.ReadFile(thread + "/comm"); strings.Contains(string(where), "pipe") && !strings.HasPrefix(string(name), ".NET ") {
					return true
				}
			}
		}
		return false
	})
}

func text(stream *run.Stream) string {
	if stream == nil || stream.Text == nil {
		return ""
	}
	return *stream.Text
}

// seen is all of an envelope that must not depend on how the program was started.
func seen(e run.Envelope) string {
	e.ID, e.Call, e.Report = "", "", nil
	if e.Error != nil {
		problem := *e.Error
		problem.Position, e.Error = "", &problem
	}
	data, _ := json.Marshal(&e)
	return string(data)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}
