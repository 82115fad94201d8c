package warm

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

const counter = `import os, sys, time
from lib import helper
calls, kept = 0, []

def act(do="", text=""):
    global calls
    calls += 1
    print("log of", text, file=sys.stderr)
    if do == "hang":
        open("out/" + (text or "began"), "w").close()
        while not os.path.exists("out/go"):
            time.sleep(0.01)
    if do == "crash":
        os.abort()
    if do == "raise":
        raise ValueError(text)
    if do == "spin":
        until = time.process_time() + float(text)
        while time.process_time() < until:
            pass
    if do == "grow":
        kept.append(bytearray(b"x") * (40 << 20))
    if do == "secret":
        print(os.environ["HIDDEN"], file=sys.stderr)
    return {"echo": text, "flood": "x" * 3_000_000, "key": os.environ["KEY"], "helper": helper.NAME}.get(do, calls)
`

const counterCall = `calls: count: _python & {
	program: "counter.py", entry: "act", keywords: true, start: "resident", input: {do?: string, text?: string}
	env: {KEY: secret: "key", HIDDEN: secret: "hidden"}, permissions: write: ["out"], limits: {output: "2MiB", grace: "100ms"}
}
`

func counterFiles() map[string]string {
	return map[string]string{"counter.py": counter, "lib/helper.py": `NAME = "one"`}
}

func TestAResidentServesManyCallsOfOneTenant(t *testing.T) {
	ann := serve(t, counterCall, counterFiles())
	bob := ann
	bob.caller = "bob"
	for i := range 3 {
		answer := ann.want(run.OK, "count", fmt.Sprintf(`{"text":"%d"}`, i))
		equal(t, "calls so far", string(answer.Result), fmt.Sprint(i+1))
		equal(t, "logs", text(answer.Stderr), fmt.Sprintf("log of %d\n", i))
	}
	equal(t, "another tenant's", bob.result("count", "{}"), "1")
	equal(t, "the type raised", ann.want(run.Failed, "count", `{"do":"raise"}`).Error.Type, "ValueError")
	equal(t, "a secret", text(ann.want(run.OK, "count", `{"do":"secret"}`).Stderr), "log of \n***\n")
	for _, size := range []int{4000, 4096, 70_000, 1_500_000, 1} {
		long := `"` + strings.Repeat("y", size) + `"`
		equal(t, fmt.Sprint("an echo of ", size), ann.result("count", `{"do":"echo",`+"\n"+`"text":`+long+`}`) == long, true)
	}
	equal(t, "calls in all", ann.result("count", "{}"), "11")
}

func TestAResidentThatFailsIsReplaced(t *testing.T) {
	s := serve(t, counterCall+`calls: hasty: calls.count & {limits: deadline: "3s"}`, counterFiles())
	replaced := func(call string) {
		t.Helper()
		answer := s.want(run.OK, call, `{"text":"next"}`)
		equal(t, "the next call", string(answer.Result)+text(answer.Stderr), "1log of next\n")
	}
	s.want(run.Signaled, "count", `{"do":"crash"}`)
	replaced("count")
	equal(t, "the limit", s.want(run.Limit, "count", `{"do":"flood"}`).Error.Limit, "output")
	replaced("count")
	s.want(run.Deadline, "hasty", `{"do":"hang","text":"late"}`)
	replaced("hasty")

	ctx, cancel := context.WithCancel(t.Context())
	go func() { _, _ = s.post(ctx, "count", `{"do":"hang"}`) }()
	rig.Eventually(t, "the call begins", func() bool { return s.Has("out/began") })
	cancel()
	rig.Eventually(t, "its process ends", func() bool { return len(s.processes("counter.py")) == 1 })
	s.Write("out/go", "")
	replaced("count")
}

func TestALineOutOfTurnReachesNoCall(t *testing.T) {
	s := serve(t, `_line: _shell & {start: "resident", input: n: int, result: _, permissions: write: ["out"]}
calls: twice: _line & {command: #"while read l; do printf '%s\n"stray"\n' "$l"; done"#}
calls: late: _line & {command: #"while read l; do echo "$l"; sleep 0.05; echo "$l" >&2; echo '"stray"'; done"#}
calls: once: _line & {command: #"read l; echo "$l"; sleep 0.02; exit 3"#}
calls: logging: _line & {command: #"while read l; do echo working; read more; echo "$l"; done"#}
calls: banner: _line & {command: "echo 1; cat"}
calls: mute: _line & {command: "cat >/dev/null", limits: deadline: "300ms"}
`, nil)
	for i := range 8 {
		for j, call := range []string{"twice", "twice", "late", "late", "once", "once"} {
			input := fmt.Sprintf(`{"n":%d}`, 10*i+j)
			answer := s.want(run.OK, call, input)
			equal(t, call, string(answer.Result), input)
			equal(t, "other calls' logs", strings.TrimPrefix(text(answer.Stderr), input+"\n"), "")
		}
		s.want(run.BadOutput, "logging", `{"n":1}`)
	}
	equal(t, "a banner", s.want(run.BadOutput, "banner", `{"n":1}`).Error.Message, "the program printed before it had read its request")
	if hint := s.want(run.Deadline, "mute", `{"n":1}`).Error.Hint; !strings.Contains(hint, "flushes") {
		t.Errorf("the hint is %q", hint)
	}
}

func TestChangesReachTheNextResidentCall(t *testing.T) {
	s := serve(t, counterCall, counterFiles())
	s.result("count", "{}")
	s.Write("out/data.txt", "not code")
	equal(t, "after a new data file", s.result("count", "{}"), "2")
	for _, name := range []string{"two", "six", "ten"} {
		s.Write("lib/helper.py", `NAME = "`+name+`"`)
		equal(t, "an edited module", s.result("count", `{"do":"helper"}`), `"`+name+`"`)
	}
	s.Write("counter.py", strings.Replace(counter, "= 0,", "= 7,", 1))
	equal(t, "an edited script", s.result("count", "{}"), "8")
	s.Write("key.txt", "other-key")
	equal(t, "a new secret", s.result("count", `{"do":"key"}`), `"other-key"`)
	s.Write("ael.cue", common+strings.Replace(counterCall, `KEY: secret: "key"`, `KEY: "declared"`, 1))
	equal(t, "a new declaration", s.result("count", `{"do":"key"}`), `"declared"`)
	rig.Eventually(t, "the old processes end", func() bool { return len(s.processes("counter.py")) == 1 })
}

func TestResidentsGrowAndShrinkWithLoad(t *testing.T) {
	s := serve(t, counterCall, counterFiles())
	var callers sync.WaitGroup
	for i := range 3 {
		callers.Go(func() { _, _ = s.post(t.Context(), "count", fmt.Sprintf(`{"do":"hang","text":"%d"}`, i)) })
	}
	rig.Eventually(t, "three calls run at once", func() bool { return s.Has("out/0") && s.Has("out/1") && s.Has("out/2") })
	s.Write("out/go", "")
	callers.Wait()
	equal(t, "processes", len(s.processes("counter.py")), 3)
	rig.Eventually(t, "one is left", func() bool { return len(s.processes("counter.py")) == 1 })
	equal(t, "its calls", s.result("count", "{}"), "2")
}

func needEnforced(t *testing.T, p *rig.Project) {
	if result := p.Run("check"); strings.Contains(result.Stdout+result.Stderr, "this host cannot") {
		rig.Lacking(t, "control groups and namespaces", "see ael doctor")
	}
}

func TestCPUIsLimitedForEachCallAndMemoryForTheProcess(t *testing.T) {
	p := project(t, counterCall+`calls: count: limits: {cpu: "1s", memory: "100MiB"}`, counterFiles())
	needEnforced(t, p)
	s := served(t, p)
	for i := range 4 {
		equal(t, "calls within the limit", s.result("count", `{"do":"spin","text":"0.3"}`), fmt.Sprint(i+1))
	}
	equal(t, "the limit", s.want(run.Limit, "count", `{"do":"spin","text":"5"}`).Error.Limit, "cpu")
	s.result("count", `{"do":"grow"}`)
	s.result("count", `{"do":"grow"}`)
	equal(t, "the limit", s.want(run.Limit, "count", `{"do":"grow"}`).Error.Limit, "memory")
	equal(t, "the next call", s.result("count", `{"do":"grow"}`), "1")
}

func TestEveryRuntimeCanBeResident(t *testing.T) {
	rig.Need(t, "node")
	rig.Need(t, "javac")
	s := serve(t, `_counts: {start: "resident", result: int}
calls: node: _node & _counts & {program: "count.mjs", entry: "count"}
calls: shell: _shell & _counts & {command: "n=0; while read l; do echo $((n += 1)); done"}
calls: process: _counts & {pack: "execution/process", program: "sed", args: ["-un", "="]}
calls: java: _counts & {pack: "execution/jvm", program: "Count.java", runtime: version: ">=11"}
`, map[string]string{
		"count.mjs": "let n = 0; export const count = () => ++n;",
		"Count.java": `class Count { public static void main(String[] a) {
			var lines = new java.util.Scanner(System.in);
			for (int n = 1; lines.hasNextLine(); n++) { lines.nextLine(); System.out.println(n); } } }`,
	})
	for _, call := range []string{"node", "shell", "process", "java"} {
		equal(t, call, s.result(call, "")+s.result(call, "")+s.result(call, ""), "123")
	}
}

func TestAResidentMaySaveItsWorkWhenAelEnds(t *testing.T) {
	p := project(t, `calls: note: _python & {program: "note.py", entry: "note", start: "resident", permissions: write: ["out"]}`,
		map[string]string{"note.py": "log = open('out/log', 'w')\ndef note(): log.write('buffered')\n"})
	p.Call(run.OK, "note")
	saved, _ := os.ReadFile(filepath.Join(p.Dir, "out/log"))
	equal(t, "the file", string(saved), "buffered")
}

func TestAResidentKeepsItsConnectionsAndAddresses(t *testing.T) {
	destination := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "reached") }))
	t.Cleanup(destination.Close)
	port := destination.URL[strings.LastIndex(destination.URL, ":")+1:]
	p := project(t, `calls: fetch: _python & {program: "fetch.py", entry: "fetch", start: "resident", permissions: network: ["*.shop.localhost:`+port+`"]}`,
		map[string]string{"fetch.py": `import socket
from http.client import HTTPConnection
address = socket.gethostbyname("api.shop.localhost"), ` + port + `
kept = HTTPConnection(*address)
def get(connection):
    connection.request("GET", "/")
    return connection.getresponse().read().decode()
def fetch(): return get(kept) + " and " + get(HTTPConnection(*address))`})
	needEnforced(t, p)
	s := served(t, p)
	for range 3 {
		equal(t, "the answers", s.result("fetch", ""), `"reached and reached"`)
	}
}

func TestAResidentTakesInputFromAPipe(t *testing.T) {
	p := project(t, `calls: echo: {pack: "execution/process", program: "cat", start: "resident", input: n: int, result: n: int}`, nil)
	for range 20 {
		result := p.Pipe(`{"n":1}`, "call", "echo", "--input", "-")
		equal(t, "the exit code, with "+result.Stderr, result.Code, 0)
	}
}

func TestNoCallIsBlamedForAProcessThatDiedWaiting(t *testing.T) {
	s := serve(t, counterCall+`calls: warm: _python & {program: "warm.py", start: "warm"}`,
		map[string]string{"counter.py": counter, "lib/helper.py": "NAME = 1", "warm.py": "print(1)"})
	for _, victims := range []string{".py\x00", "ael-box"} {
		s.result("count", "{}")
		s.awaitWaiting("warm.py")
		programs, killed := s.processes(".py\x00"), s.processes(victims)
		for _, pid := range killed {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		for _, pid := range append(programs, killed...) {
			rig.Eventually(t, "it is gone", func() bool {
				status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
				return err != nil || strings.Contains(string(status), "zombie") && strings.Contains(string(status), "Threads:\t1\n")
			})
		}
		equal(t, "the resident's calls", s.result("count", "{}"), "1")
		s.result("warm", "")
	}
}

func TestAResidentSeesChangedFilesThatAreNotCode(t *testing.T) {
	rig.Need(t, "node")
	s := serve(t, `calls: rate: {
	_node, program: "lib/g.cjs", entry: "f", code: ["lib"], result: string, start: "resident"
	permissions: {read: ["alone.json", "out/own.txt"], write: ["out"]}
}`, map[string]string{"lib/cfg.json": "1", "alone.json": "1", "out/own.txt": "", "lib/g.cjs": `
const loaded = [require("./cfg.json"), require("../alone.json")];
let calls = 0;
exports.f = () => { require("fs").appendFileSync("out/own.txt", "x"); return loaded + " " + ++calls };`})
	equal(t, "its own writing", s.result("rate", "")+s.result("rate", ""), `"1,1 1""1,1 2"`)
	s.Write("lib/cfg.json", "2")
	equal(t, "a file in its code folder", s.result("rate", ""), `"2,1 1"`)
	s.Write("alone.json", "3")
	equal(t, "a file granted alone", s.result("rate", ""), `"2,3 1"`)
}

func TestOnlyTheResidentCallThatWasRefusedAHostIsToldOfIt(t *testing.T) {
	s := serve(t, `calls: look: _python & {program: "look.py", entry: "look", start: "resident", input: host: string, args: [{from: "host"}]}`,
		map[string]string{"look.py": `import contextlib, socket
def look(host):
    with contextlib.suppress(OSError): host and socket.gethostbyname(host)
    raise ValueError("no good")`})
	for _, host := range []string{"", "first.test", "", "second.test"} {
		hint := s.want(run.Failed, "look", `{"host":"`+host+`"}`).Error.Hint
		equal(t, "the hint names "+host+": "+hint, strings.Contains(hint, cmp.Or(host, ".test")), host != "")
	}
}
