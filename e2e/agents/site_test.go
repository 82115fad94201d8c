//go:build linux

package agents_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

// In each test the agent is near, and the receiver is far. They leave notes, and wait at gates, in one folder.
const declarations = `
#Job: {id: string, n: int & >=0}
let desk = {folders: desk: {path: "desk", access: "write"}}
grants: {near: desk, far: desk}
deployments: together: {}
deployments: process: place: far: "process"
deployments: network: place: far: {address: %q, tls: {ca: "certs/ca.pem", cert: "certs/worker.pem", key: "certs/worker.key"}}
`

const helpers = `
fn note(line: text) uses storage { folder.desk.append("notes", line + "\n"); }
fn gate(name: text) uses storage {
    while true {
        match try folder.desk.stat(name) { ok => { return; } else => { for _ in range(100000) {} } }
    }
}
`

type site struct {
	*testing.T
	*rig.Project
	placement string
	declared  string
	cable     *rig.Cable
	host      *rig.Server
}

// inEachPlacement runs one test on the same source, placed in each way.
func inEachPlacement(t *testing.T, source string, test func(*site), more ...string) {
	t.Parallel()
	for _, placement := range []string{"together", "process", "network"} {
		t.Run(placement, func(t *testing.T) { test(newSite(t, placement, source, more...)) })
	}
}

func newSite(t *testing.T, placement, source string, more ...string) *site {
	s := &site{T: t, placement: placement, cable: rig.NewCable(t, "")}
	s.declared = fmt.Sprintf(declarations, s.cable.Addr()) + strings.Join(more, "\n")
	s.Project = rig.New(t, map[string]string{
		"ael.cue": s.declared, "main.ael": source + helpers, "desk/notes": "",
	})
	if placement == "network" {
		s.Must("certs")
		s.startHost()
	}
	return s
}

func (s *site) startHost() {
	s.host = s.Start("host", "far", "--deployment", "network", "--listen", "127.0.0.1:0", "--drain", "1ms")
	s.cable.LeadTo(s.host.Printed["host"])
}

// A started is a run of near that is under way.
type started struct {
	*site
	command *exec.Cmd
	output  rig.Output
}

func (s *site) begin(args ...string) *started {
	r := &started{site: s, command: s.Command(append([]string{"run", "near", "--json", "--deployment", s.placement}, args...)...)}
	r.command.Stdout, r.command.Stderr = &r.output, s.Output()
	if err := r.command.Start(); err != nil {
		s.Fatal(err)
	}
	return r
}

func (r *started) ends(want run.Outcome) *run.Envelope {
	r.Helper()
	_ = r.command.Wait()
	var envelope run.Envelope
	if err := json.Unmarshal([]byte(r.output.String()), &envelope); err != nil || envelope.Outcome != want {
		r.Fatalf("want %s, got %s", want, r.output.String())
	}
	return &envelope
}

func (r *started) gives(want string) {
	r.Helper()
	if got := r.ends(run.OK).Result; string(got) != want {
		r.Errorf("got %s, want %s", got, want)
	}
}

func (r *started) kill() {
	family := rig.Family(r.command.Process.Pid)
	_ = r.command.Process.Kill()
	_ = r.command.Wait()
	awaitEnd(r.T, family)
}

// killReceiver ends the process that far runs in. Together, that is the sender's.
func (r *started) killReceiver() {
	switch r.placement {
	case "together":
		r.kill()
	case "process":
		_ = syscall.Kill(processOf(r.command.Process.Pid, "far"), syscall.SIGKILL)
	default:
		_ = r.host.Command.Process.Kill()
		<-r.host.Exited
		r.startHost()
	}
}

func awaitEnd(t *testing.T, pids []int) {
	rig.Eventually(t, "each process has ended", func() bool {
		return !slices.ContainsFunc(pids, func(pid int) bool { return commandLine(pid) != "" })
	})
}

func commandLine(pid int) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return string(text)
}

// processOf finds a component's own process beneath another, or gives one that cannot exist.
func processOf(parent int, component string) int {
	for _, pid := range rig.Family(parent) {
		if strings.HasSuffix(commandLine(pid), "\x00component\x00"+component+"\x00") {
			return pid
		}
	}
	return noProcess
}

const noProcess = 1 << 30

func (s *site) notes() string {
	text, _ := os.ReadFile(filepath.Join(s.Dir, "desk", "notes"))
	return strings.Join(strings.Fields(string(text)), " ")
}

func (s *site) awaitNote(part string) {
	s.Helper()
	rig.Eventually(s.T, "the notes have "+part, func() bool { return strings.Contains(s.notes(), part) })
}

func (s *site) wantNotes(want string) {
	s.Helper()
	if got := s.notes(); got != want {
		s.Errorf("the notes are %q, want %q", got, want)
	}
}

func (s *site) open(gate string) { s.Write("desk/"+gate, "") }

func wantText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in %q", part, text)
		}
	}
}
