//go:build linux

package agents_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

func needUserNamespaces(t *testing.T) {
	if exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", "--net", "true").Run() != nil {
		rig.Lacking(t, "user namespaces", "see ael doctor")
	}
}

func TestAnIsolatedAgentHasItsOwnNamespacesAndStillSendsAndSpawns(t *testing.T) {
	needUserNamespaces(t)
	inEachPlacement(t, `
edge e(Job) -> int { mode: request; }
edge out(int) -> int { mode: stream; }
node twice(n: int) -> stream<int> { yield n; yield n; }
isolated subagent add(a: int, b: int) -> int { return a + b; }
isolated agent far(job: Job) -> int uses storage {
    connect out to twice;
    note("start");
    gate("go");
    var sum = 0;
    for n in out.stream(job.n) { sum = await spawn add(sum, n); }
    return sum;
}
agent near() -> int { connect e to far; return e.request({id: "a", n: 7}); }`, func(s *site) {
		r := s.begin()
		s.awaitNote("start")
		parent := r.command.Process.Pid
		if s.host != nil {
			parent = s.host.Command.Process.Pid
		}
		inside := fmt.Sprintf("/proc/%d/", processOf(parent, "far"))
		for _, kind := range []string{"user", "mnt", "pid", "net"} {
			ours, _ := os.Readlink("/proc/self/ns/" + kind)
			if theirs, err := os.Readlink(inside + "ns/" + kind); err != nil || theirs == ours {
				s.Errorf("its %s namespace is %q, %v; ours is %q", kind, theirs, err, ours)
			}
		}
		status, _ := os.ReadFile(inside + "status")
		wantText(s.T, string(status), "Seccomp:\t2")
		s.open("go")
		r.gives("14")
	})
}

// The language has no way to name another file, so a script around the component's process tries in its place.
func TestTheBoxKeepsUngrantedFilesFromAnIsolatedComponent(t *testing.T) {
	t.Parallel()
	needUserNamespaces(t)
	for modifier, want := range map[string]string{"": "desk/open ael.cue other/closed written seen", "isolated": "desk/open"} {
		s := newSite(t, "process", `
edge e(int) -> int { mode: request; }
`+modifier+` node far(n: int) -> int { return n; }
agent near() -> int { connect e to far; return e.request(1); }`, `grants: near: folders: other: {path: "other", access: "write"}`)
		s.Write("desk/open", "text\n")
		s.Write("other/closed", "text\n")
		prefix := filepath.Join(t.TempDir(), "copy")
		helper := filepath.Join(prefix, "libexec", "ael", "ael-serve")
		script := fmt.Sprintf(`#!/bin/sh
if [ "$1" = component ]; then (
    cd %q
    for name in desk/open ael.cue other/closed; do cat $name >/dev/null && echo $name >>desk/notes; done
    touch other/new && echo written >>desk/notes
    [ -e ael.cue ] && echo seen >>desk/notes
) fi
exec "$0-real" "$@"
`, s.Dir)
		install := exec.CommandContext(t.Context(), "sh", "-ec", `mkdir "$2"; cp -R "$1/bin" "$1/libexec" "$2"; mv "$3" "$3-real"; cat >"$3"; chmod +x "$3"`, "sh", rig.Prefix(), prefix, helper)
		install.Stdin = strings.NewReader(script)
		if output, err := install.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		command := s.Command("run", "near", "--deployment", "process")
		command.Path = filepath.Join(prefix, "bin", "ael")
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		s.wantNotes(want)
	}
}

func TestIsolationIsRefusedWhereTheHostHasNone(t *testing.T) {
	t.Parallel()
	needUserNamespaces(t)
	s := newSite(t, "together", `
edge e(int) -> int { mode: request; }
isolated node far(n: int) -> int { return n; }
agent near() -> int uses storage { connect e to far; note("ran"); return e.request(1); }`)
	s.begin().gives("1")
	s.Must("trust")
	// The limit is that of a user namespace made for the purpose.
	without := func(args ...string) string {
		command := s.Command(args...)
		command.Path, _ = exec.LookPath("unshare")
		command.Args = append([]string{"unshare", "--map-root-user", "sh", "-c", `echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"`, "sh"}, command.Args...)
		output, _ := command.CombinedOutput()
		return string(output)
	}
	wantText(t, without("run", "near", "--json"), `"unavailable"`, "cannot isolate")
	wantText(t, without("check"), "main.ael:3:", "cannot isolate")
	s.wantNotes("ran")
}

func TestASandboxFunctionHasItsOwnNamespacesWhateverItsToolchainMay(t *testing.T) {
	t.Parallel()
	needUserNamespaces(t)
	rig.Need(t, "python3")
	body := "() -> list<text> {\n    import os\n    return [os.readlink('/proc/self/ns/' + k) for k in ('user', 'mnt', 'pid', 'net')]\n}\n"
	s := newSite(t, "together", "fn python loose"+body+"sandbox fn python tight"+body+`
edge e(int) { mode: event; }
node far(n: int) {}
agent near(sandbox: bool) -> list<text> { connect e to far; if sandbox { return tight(); } return loose(); }`,
		`toolchains: python: {version: ">=3", permissions: "unconfined"}`)
	s.Must("pack", "add", "execution/python")
	s.Must("trust")
	loose, tight := string(s.begin("sandbox=false").ends(run.OK).Result), string(s.begin("sandbox=true").ends(run.OK).Result)
	for _, kind := range []string{"user", "mnt", "pid", "net"} {
		if ours, _ := os.Readlink("/proc/self/ns/" + kind); !strings.Contains(loose, ours) || strings.Contains(tight, ours) {
			t.Errorf("ours is %s; the plain fn has %s, and the sandbox fn %s", ours, loose, tight)
		}
	}
}

func TestNothingOfASubagentOutlastsItsParent(t *testing.T) {
	t.Parallel()
	needUserNamespaces(t)
	s := newSite(t, "together", `
edge e(int) { mode: request; }
isolated subagent waits() uses storage { note("start"); gate("never"); }
subagent spins() { while true {} }
agent far(n: int) uses storage { spawn waits(); spawn spins(); gate("go"); }
agent near() uses storage { connect e to far; e.request(1); note("back"); gate("end"); }`, "grants: waits: desk")
	r := s.begin()
	s.awaitNote("start")
	subagent := processOf(r.command.Process.Pid, "waits")
	s.open("go")
	if s.awaitNote("back"); subagent == noProcess || commandLine(subagent) != "" {
		t.Errorf("the subagent's process %d was never there, or still is", subagent)
	}
	s.open("end")
	r.ends(run.OK)
}

func TestSubagentsAreTypedAndBounded(t *testing.T) {
	t.Parallel()
	s := newSite(t, "together", `
edge e(int) { mode: event; }
node far(n: int) {}
subagent half(n: int, name: text?) -> int { if n % 2 == 1 { fail "odd"; } return n / 2; }
subagent deeper(n: int) -> int { return await spawn deeper(n + 1); }
subagent careless() { for _ in range(40) { spawn half(2, none); } }
agent near(way: text) -> int {
    connect e to far;
    match way {
        "both" => { let a = spawn half(4, none); let b = spawn half(6, "b"); return await b * await a; }
        "odd" => { match try await spawn half(1, none) { ok => { return 0; } else(problem) => { return len(problem.message); } } }
        "twice" => { let a = spawn half(4, none); return await a + await a; }
        "many" => { for _ in range(65) { spawn half(2, none); } return 0; }
        "in turn" => { for _ in range(100) { await spawn careless(); } return 100; }
        else => { return await spawn deeper(0); }
    }
}`)
	s.begin("way=both").gives("6")
	s.begin("way=odd").gives("3")
	s.begin("way=in turn").gives("100")
	wantText(t, s.begin("way=twice").ends(run.Failed).Error.Message, "awaited already")
	for _, way := range []string{"many", "deep"} {
		wantText(t, s.begin("way="+way).ends(run.Limit).Error.Limit, "subagents")
	}
}
