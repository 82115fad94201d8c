//go:build linux

// Package workers tests calls that run on a worker, and on a pool of them.
package workers

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/e2e/workers/workerrig"
	"github.com/ael-lang/ael/schemas/run"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A site is a caller and a worker, each in a project of its own, with a cable on the caller's side.
type site struct {
	*testing.T
	caller, home *rig.Project
	certs        string
	cable        *rig.Cable
	// broker is empty for a single worker.
	broker string
	nats   *workerrig.Broker
	worker *rig.Server
}

// everyWay runs a test against a single worker and against a pool.
func everyWay(t *testing.T, calls string, test func(s *site)) {
	t.Parallel()
	for _, way := range []string{"worker", "pool"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, way, calls)
			s.start()
			test(s)
		})
	}
}

const prelude = `
_sh: {pack: "execution/shell", shell: "sh", permissions: write: ["out"]}
_wait: "echo ran >>out/started; echo before >&2; until [ -e out/go ]; do sleep 0.02; done; echo after >&2; printf done"
`

func newSite(t *testing.T, way, calls string) *site {
	s := &site{T: t, certs: t.TempDir()}
	packs := append(regexp.MustCompile(`execution/\w+`).FindAllString(calls, -1), "execution/shell", "server/grpc")
	s.home = rig.New(t, map[string]string{"ael.cue": prelude + calls, "out/.keep": ""}, slices.Compact(slices.Sorted(slices.Values(packs)))...)
	s.home.Must("certs", "--dir", s.certs)
	if way == "pool" {
		s.nats = workerrig.StartBrokers(t, s.certs, 1)[0]
		s.broker = s.nats.Address
	}
	s.cable = rig.NewCable(t, s.broker)
	s.caller = rig.New(t, map[string]string{"ael.cue": ""}, "execution/remote")
	s.declare(calls, "")
	return s
}

// declare gives the caller its calls, and more fields for its worker.
func (s *site) declare(calls, more string) {
	where := fmt.Sprintf("address: %q", s.cable.Addr())
	if s.broker != "" {
		where = fmt.Sprintf(`nats: "tls://%s", pool: "farm"`, s.cable.Addr())
	}
	s.caller.Write("ael.cue", fmt.Sprintf(`%s%s
calls: [string]: on: "far"
workers: far: {%s, tls: {ca: *"%[4]s/ca.pem" | string, cert: *"%[4]s/caller.pem" | string, key: *"%[4]s/caller.key" | string}, %s}
`, prelude, calls, where, s.certs, more))
}

func (s *site) start(args ...string) {
	s.Helper()
	if args = append(args, "--listen", "127.0.0.1:0"); s.broker != "" {
		args = append(args[:len(args)-2], "--nats", "tls://"+s.broker, "--pool", "farm")
	}
	if s.worker = workerrig.StartWorker(s.home, s.certs, args...); s.broker == "" {
		s.cable.LeadTo(s.worker.Printed["worker"])
	}
}

func kill(server *rig.Server) {
	_ = server.Command.Process.Kill()
	<-server.Exited
}

func read(p *rig.Project, name string) string {
	text, _ := os.ReadFile(filepath.Join(p.Dir, name))
	return string(text)
}

func (s *site) want(what string, got, want any) {
	s.Helper()
	if got != want {
		s.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (s *site) wantIn(text, part string) {
	s.Helper()
	if !strings.Contains(text, part) {
		s.Fatalf("%q is not in:\n%s", part, text)
	}
}

// A pending is an "ael call" that has not been waited for.
type pending struct {
	stderr  *rig.Output
	process *os.Process
	ended   func(want run.Outcome) *run.Envelope
}

func (s *site) begin(args ...string) pending {
	command, stdout, stderr := s.caller.Command(append([]string{"call", "--json"}, args...)...), &rig.Output{}, &rig.Output{}
	command.Stdout, command.Stderr = stdout, stderr
	check(s, command.Start())
	return pending{stderr, command.Process, func(want run.Outcome) *run.Envelope {
		s.Helper()
		_ = command.Wait()
		var envelope run.Envelope
		if json.Unmarshal([]byte(stdout.String()), &envelope) != nil || envelope.Outcome != want {
			s.Fatalf("want %s, got:\n%s%s", want, stdout, stderr)
		}
		return &envelope
	}}
}

// beginWait returns once the program is running.
func (s *site) beginWait(args ...string) pending {
	call := s.begin(append([]string{"wait"}, args...)...)
	rig.Eventually(s, "the program starts", func() bool { return s.home.Has("out/started") })
	return call
}

func records(p *rig.Project, args ...string) (all []run.Record) {
	for line := range strings.Lines(p.Run(append([]string{"runs", "--json"}, args...)...).Stdout) {
		var record run.Record
		_ = json.Unmarshal([]byte(line), &record)
		all = append(all, record)
	}
	return all
}
