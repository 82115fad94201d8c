package warm

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

func needTemplates(t *testing.T) {
	if abi, _ := landlock.LandlockGetABIVersion(); abi < 6 || exec.Command("unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", "true").Run() != nil {
		rig.Lacking(t, "a host that can keep a template", "use Linux 6.12 or later, with user namespaces")
	}
}

func TestATemplateLeavesARunTheLimitsOfAColdOne(t *testing.T) {
	const fields = `_python & {runtime: path: "venv/bin/python", input: {what: string, n: int}, args: [{from: "what"}, {from: "n"}],
	limits: {memory: "64MiB", processes: 2}}`
	const use = `import os, sys, time, heavy
what, n = sys.argv[1], int(sys.argv[2])
if what == "forked": print(heavy.PID != os.getpid(), end="")
if what == "memory": len(b"x" * (n << 20))
if what == "rewrite": heavy.DATA[::4096] = bytes(len(heavy.DATA) // 4096); len(b"x" * (n << 20))
if what == "children":
    for _ in range(n): os.fork() or time.sleep(60)
`
	p := project(t, both("use", fields+` & {program: "use.py"}`)+both("threaded", fields+` & {program: "threaded.py"}`)+
		both("slow", fields+` & {program: "slow.py", limits: cpu: "600ms"}`),
		map[string]string{"use.py": use, "threaded.py": "import native\n" + use, "slow.py": "import slowly, sys\nslowly.spin(int(sys.argv[2]) / 1000)"})
	withLibraries(t, p, map[string]string{
		"heavy.py": "import os\nPID, DATA = os.getpid(), bytearray(b'x') * (30 << 20)",
		"slowly.py": `import time
def spin(seconds):
    until = time.process_time() + seconds
    while time.process_time() < until: pass
spin(0.25)`,
		"native.py": "import _thread, time\n_thread.start_new_thread(time.sleep, (60,))",
	})
	needTemplates(t)
	needEnforced(t, p)
	s := served(t, p)
	equal(t, "forked", s.result("use", `{"what":"forked","n":0}`), `"True"`)
	equal(t, "forked beside a thread", s.result("threaded", `{"what":"forked","n":0}`), `"False"`)
	for _, c := range []struct { // The run after each that is ok has the same template.
		call, input string
		outcome     run.Outcome
	}{
		{"use", `{"what":"rewrite","n":15}`, run.OK}, {"use", `{"what":"memory","n":40}`, run.Limit},
		{"slow", `{"what":"cpu","n":130}`, run.OK}, {"slow", `{"what":"cpu","n":400}`, run.Limit},
		{"use", `{"what":"children","n":1}`, run.OK}, {"use", `{"what":"children","n":2}`, run.Limit},
		{"threaded", `{"what":"memory","n":40}`, run.Limit}, {"threaded", `{"what":"children","n":1}`, run.Limit},
	} {
		for _, call := range []string{c.call + "_cold", c.call, c.call} {
			s.want(c.outcome, call, c.input)
		}
	}
}

func TestARunFromATemplateIsOverWhenItIsAnswered(t *testing.T) {
	p := project(t, `calls: [Name=string]: `+inVenv+` & {program: Name + ".py"}
calls: {locks: {}, large: {}}`, map[string]string{
		"locks.py": "import fcntl, os, ballast\nfcntl.flock(os.open('out/.keep', os.O_RDONLY), fcntl.LOCK_EX)",
		"large.py": "import ballast\nlen(b'x' * (100 << 20))",
	})
	withLibraries(t, p, map[string]string{"ballast.py": "DATA = b'x' * (50 << 20)"})
	needTemplates(t)
	s := served(t, p)
	locked, err := os.Open(filepath.Join(p.Dir, "out", ".keep"))
	equal(t, "opening", err, nil)
	defer locked.Close()
	for range 3 {
		s.awaitWaiting("locks.py")
		s.result("locks", "")
		equal(t, "taking the run's lock", syscall.Flock(int(locked.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), nil)
		equal(t, "giving it back", syscall.Flock(int(locked.Fd()), syscall.LOCK_UN), nil)
		report := s.want(run.OK, "large", "").Report
		equal(t, "the peak holds the library and the run's own", report.PeakMemory != nil && *report.PeakMemory > 150<<20, true)
		equal(t, "CPU time is told", report.CPUMS != nil, true)
	}
}

func TestImportsAreDoneAheadPastWhatCannotAffectThem(t *testing.T) {
	const shows = "import stamp\nprint(stamp.PID != os.getpid(), end='')"
	p := project(t, `calls: [Name=string]: `+inVenv+` & {program: Name + ".py"}
calls: {usual: {}, variable: {}, path: {}, handled: {}, unset: {}, older: {}, required: {}}`, map[string]string{
		"usual.py": `import logging, os, typing
from pathlib import Path
log, HERE = logging.getLogger(__name__), Path(__file__).resolve().parent / "data"
SIZES = {"a": -1, "b": 2 * int(os.getenv("N", "3"))}
if typing.TYPE_CHECKING:
    import absent
try:
    import absent as json
except ImportError:
    import json
` + shows,
		"variable.py": "import os\nos.environ['A'] = 'b'\n" + shows,
		"path.py":     "import os, sys\nNOTHING = [sys.path.insert(0, 'out')]\n" + shows,
		"handled.py":  "import os\ntry:\n    import absent\nexcept ImportError:\n    os.chdir('out')\n" + shows,
		"unset.py":    "import os\ntry:\n    os.environ['A']\nexcept KeyError:\n    os.environ['A'] = 'b'\n" + shows,
		"older.py":    "import os\ntry:\n    from json import absent\nexcept ImportError:\n    os.chdir('out')\n" + shows,
		"required.py": "import os\ntry:\n    from json import loads\nexcept ImportError:\n    exit('no json')\n" + shows,
	})
	withLibraries(t, p, map[string]string{"stamp.py": "import os\nPID = os.getpid()"})
	needTemplates(t)
	s := served(t, p)
	for call, want := range map[string]string{
		"usual": `"True"`, "required": `"True"`, "variable": `"False"`, "path": `"False"`, "handled": `"False"`, "unset": `"False"`, "older": `"False"`,
	} {
		s.awaitWaiting(call + ".py")
		equal(t, call+" imported ahead", s.result(call, ""), want)
	}
}

func TestALibraryThatWantsTheInputIsImportedWithTheCall(t *testing.T) {
	calls, scripts, libraries := "", map[string]string{}, map[string]string{}
	wants := map[string]string{"sliced": "sys.argv[1:]", "kept": "sys.argv", "counted": "len(sys.argv)", "joined": "' '.join(sys.argv)", "read": "sys.stdin.read()"}
	for name, value := range wants {
		calls += both(name, `_python & {runtime: path: "venv/bin/python", program: "`+name+`.py", input: a: string, args: [{from: "a"}], stdin: "json"}`)
		scripts[name+".py"] = "import json, lib_" + name + " as library\nprint(type(library.SEEN), library.SEEN)"
		libraries["lib_"+name+".py"] = "import sys\nSEEN = " + value
	}
	scripts["named.py"], libraries["stamp.py"] = "import os, stamp\nprint(stamp.PID != os.getpid(), end='')", "import os, sys\nPID, NAME = os.getpid(), sys.argv and sys.argv[0]"
	p := project(t, calls+`calls: named: `+inVenv+` & {program: "named.py"}`, scripts)
	withLibraries(t, p, libraries)
	needTemplates(t)
	s := served(t, p)
	for name := range wants {
		s.alike(name+".py", run.OK, name, `{"a":"b"}`)
	}
	s.awaitWaiting("named.py")
	equal(t, "one that wants only the program's name is imported ahead", s.result("named", ""), `"True"`)
}

func TestASeedThatALibraryGivesIsKept(t *testing.T) {
	p := project(t, both("draw", `_python & {runtime: path: "venv/bin/python", program: "draw.py"}`),
		map[string]string{"draw.py": "import random, seeded\nprint(random.random())"})
	withLibraries(t, p, map[string]string{"seeded.py": "import random\nrandom.seed(1)"})
	served(t, p).alike("draw.py", run.OK, "draw", "")
}
