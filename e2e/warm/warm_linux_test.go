package warm

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

// both declares a call twice, as NAME and NAME_cold.
func both(name, fields string) string {
	return fmt.Sprintf("calls: %s: %s & {start: \"warm\"}\ncalls: %[1]s_cold: %[2]s\n", name, fields)
}

// alike wants two warm runs, each of a process that was waiting, to equal a cold one.
func (s site) alike(waiter string, outcome run.Outcome, call, input string) run.Envelope {
	s.t.Helper()
	cold := s.want(outcome, call+"_cold", input)
	for range 2 {
		s.awaitWaiting(waiter)
		equal(s.t, call+" of "+input, seen(s.want(outcome, call, input)), seen(cold))
	}
	return cold
}

const endings = `"""What a script sees, and how it can end."""
import atexit, ctypes, json, logging, os, signal, sys, tempfile, threading, time
import m
how = sys.argv[1]
print(__name__, __doc__, __file__, __spec__, sorted(globals()), sys.argv, sys.path[0], m.NAME, sys.stdin.read())
print(sorted(os.environ), os.listdir("/proc/self/fd"), os.getsid(0) == os.getpid(), os.getppid(), signal.getsignal(2))
atexit.register(print, "at exit")
logging.warning("a log")
class Last:
    def __del__(self): print("deleted")
last, unclosed = Last(), open(1, "w", closefd=False)
unclosed.write("buffered\n")
if how == "held": json.held = open(2, "w", closefd=False); json.held.write("held by a library")
os.makedirs("/".join([tempfile.gettempdir(), "a", "b"]))
os.rename(tempfile.gettempdir() + "/a/b", tempfile.gettempdir() + "/b")
if how == "thread": threading.Thread(target=lambda: (threading.main_thread().join(), print("from a thread"))).start()
if how == "status": sys.exit(7)
if how == "message": sys.exit("no good")
if how == "raise": json.loads("{")
if how == "interrupt": raise KeyboardInterrupt
if how == "signal": os.kill(os.getpid(), signal.SIGUSR1)
if how == "late": libc = ctypes.CDLL(None); libc.on_exit(libc.abort, None)
if how == "denied": open("key.txt")
if how == "flood": print("x" * 20000)
`

func TestAWarmPythonScriptEndsAsAColdOneDoes(t *testing.T) {
	fields := `_python & {program: "app/main.py", input: {how: string, more: string}, args: [{from: "how"}, {from: "more"}], limits: output: "10KiB"}`
	s := serve(t, both("script", fields), map[string]string{"app/main.py": endings, "app/m.py": "NAME = 'sibling'\nprint('in m')"})
	for how, outcome := range map[string]run.Outcome{
		"plain": run.OK, "held": run.OK, "thread": run.OK, "status": run.Failed, "message": run.Failed, "raise": run.Failed,
		"interrupt": run.Signaled, "signal": run.Signaled, "late": run.Signaled, "denied": run.Failed,
	} {
		s.alike("main.py", outcome, "script", `{"how":"`+how+`","more":"é \n\"$x"}`)
	}
	s.want(run.Limit, "script", `{"how":"flood","more":""}`)
}

func TestOtherWarmPythonProgramsEqualColdOnes(t *testing.T) {
	s := serve(t, both("module", `_python & {module: "tool", args: ["x"]}`)+
		both("function", `_python & {program: "function.py", entry: "half", input: n: int, args: [{from: "n"}]}`)+
		both("hinted", `_python & {program: "function.py", entry: "third", input: n: int, args: [{from: "n"}]}`)+
		both("broken", `_python & {program: "broken.py"}`)+both("missing", `_python & {program: "missing.py"}`)+
		both("shadow", `_python & {program: "shadow/main.py"}`)+both("talks", `_python & {program: "talks.py"}`)+
		both("ordered", `_python & {program: "ordered.py"}`)+
		both("file", `_python & {program: "file.py", resultFile: "r.json", args: [{resultFile: true}], result: [int]}`),
		map[string]string{
			"tool/__init__.py": "print('package')", "tool/__main__.py": "import sys, csv\nprint(__name__, __package__, sys.argv, sys.path[0])\n1/0",
			"function.py": "import fractions\nprint('loaded')\ndef half(n): return 10 // n\ndef third(n: list[int] | int): return {n: b'x'}",
			"broken.py":   "import json\nx = (1,\n", "missing.py": "import json\nimport no_such_module\n",
			"shadow/main.py": "import struct, base64\nprint(struct.OWN)", "shadow/struct.py": "OWN = 1\nprint('own struct')",
			"talks.py":   "import json\nimport this\nprint('after')",
			"ordered.py": "import os\nos.environ['TZ'] = 'X'\nimport sys\nprint('csv' in sys.modules)\nimport csv",
			"file.py":    "import sys\nunclosed = open(sys.argv[1], 'x')\ndef write(): unclosed.write('[1]')\nwrite()",
		})
	s.alike("\x00tool\x00", run.Failed, "module", "")
	s.alike("function.py", run.OK, "function", `{"n":2}`)
	s.alike("function.py", run.Failed, "function", `{"n":0}`)
	s.alike("\x00third\x00", run.OK, "hinted", `{"n":2}`)
	s.alike("broken.py", run.Failed, "broken", "")
	s.alike("missing.py", run.Failed, "missing", "")
	for call, script := range map[string]string{"shadow": "shadow/main.py", "talks": "talks.py", "ordered": "ordered.py", "file": "file.py"} {
		s.alike(script, run.OK, call, "")
	}
}

func TestAWarmNodeProgramEqualsAColdOne(t *testing.T) {
	rig.Need(t, "node")
	s := serve(t, both("script", `_node & {program: "main.cjs", input: {how: string, text: string}, args: [{from: "how"}], stdin: from: "text"}`)+
		both("function", `_node & {program: "function.mjs", entry: "twice", input: n: int}`)+both("package", `_node & {module: "tool", args: ["x"]}`),
		map[string]string{
			"main.cjs": `const { Worker, isMainThread } = require("worker_threads");
if (!isMainThread || process.send) console.log("a child");
else {
  console.log(require.main === module, process.argv.slice(1), process.execArgv.length, require("fs").readFileSync(0, "utf8"));
  if (process.argv[2] === "worker") new Worker(__filename);
  if (process.argv[2] === "fork") require("child_process").fork(__filename);
  if (process.argv[2] === "throw") throw new Error("no good");
}`,
			"function.mjs":                   "export const twice = ({n}) => 2 * n;",
			"node_modules/tool/package.json": `{"bin":"cli.js"}`, "node_modules/tool/cli.js": "console.log(require.main === module, process.argv.slice(2))",
		})
	for how, outcome := range map[string]run.Outcome{"é plain": run.OK, "worker": run.OK, "fork": run.OK, "throw": run.Failed} {
		s.alike("main.cjs", outcome, "script", `{"how":"`+how+`","text":"typed in"}`)
	}
	s.alike("function.mjs", run.OK, "function", `{"n":21}`)
	s.alike("\x00tool\x00", run.OK, "package", "")
}

// withLibraries gives the project a virtual environment with these modules installed.
func withLibraries(t *testing.T, p *rig.Project, modules map[string]string) {
	if output, err := exec.Command("/usr/bin/python3", "-m", "venv", "--without-pip", "--system-site-packages", filepath.Join(p.Dir, "venv")).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	folders, _ := filepath.Glob(filepath.Join(p.Dir, "venv/lib/*/site-packages"))
	for name, source := range modules {
		p.Write(filepath.Join(strings.TrimPrefix(folders[0], p.Dir), name), source)
	}
}

const inVenv = `_python & {runtime: path: "venv/bin/python", start: "warm", permissions: write: ["out"]}`

func TestNothingActsBeforeItsCall(t *testing.T) {
	rig.Need(t, "node")
	p := project(t, `_writes: {start: "warm", permissions: write: ["out"]}
calls: script: `+inVenv+` & {program: "script.py"}
calls: function: `+inVenv+` & {program: "function.py", entry: "f"}
calls: library: `+inVenv+` & {program: "library.py"}
calls: node: _node & _writes & {program: "node.cjs"}
calls: required: _node & _writes & {program: "empty.cjs", env: NODE_OPTIONS: "--require ./required.cjs"}
calls: shell: _shell & _writes & {command: "printf x >>out/shell"}
`, map[string]string{
		"script.py": "import own", "own.py": "import json\nopen('out/script', 'a').write('x')", "library.py": "import json, acting",
		"function.py": "open('out/function', 'a').write('x')\ndef f(): pass", "empty.cjs": "",
		"node.cjs": `require("fs").appendFileSync("out/node", "x")`, "required.cjs": `require("fs").appendFileSync("out/required", "x")`,
	})
	withLibraries(t, p, map[string]string{"acting.py": "open('out/library', 'a').write('x')"})
	s, calls := served(t, p), []string{"script", "function", "library", "node", "required", "shell"}
	check := func(want string) {
		t.Helper()
		for _, call := range calls {
			written, _ := os.ReadFile(filepath.Join(p.Dir, "out", call))
			equal(t, "written by "+call, string(written), want)
		}
	}
	for _, want := range []string{"", "x"} {
		for _, waiter := range []string{"script.py", "function.py", "library.py", "node.cjs"} {
			s.awaitWaiting(waiter)
		}
		check(want)
		for _, call := range calls {
			s.result(call, "")
		}
	}
	s.awaitWaiting("script.py")
	family := s.processes("script.py")
	_ = s.server.Command.Process.Signal(os.Interrupt)
	<-s.server.Exited
	rig.Eventually(t, "the waiting process ends", func() bool {
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", family[0]))
		return len(line) == 0
	})
	check("xx")
}

func TestRunsFromOneTemplateShareNothing(t *testing.T) {
	p := project(t, `calls: [Name=string]: `+inVenv+` & {program: Name + ".py", decode: "lines"}
calls: {plain: {}, generator: {}, threaded: {}, mapped: {}, daemon: {}}`, map[string]string{
		"plain.py": `import json, os, random, numpy, stamp
print(stamp.PID != os.getpid(), hasattr(json, "left"), os.listdir(os.environ["TMPDIR"]), int((numpy.ones((300, 300)) @ numpy.ones(300))[0]))
print(random.random())
print(numpy.random.rand())
json.left = open(os.environ["TMPDIR"] + "/left", "w")`,
		"generator.py": "import dice\nprint('ok')\nprint(dice.own.random())\nprint(dice.numbers.random())",
		"threaded.py":  "import os, locked\nlocked.release.set()\nwith locked.lock: print(locked.PID == os.getpid())",
		"mapped.py":    "import shared\nprint(shared.page[0])\nshared.page[0] = 1",
		"daemon.py":    "import os, subprocess\nprint(sum(name.isdigit() for name in os.listdir('/proc')))\nsubprocess.Popen(['sleep', '987'], start_new_session=True)",
	})
	if exec.Command("/usr/bin/python3", "-c", "import numpy").Run() != nil {
		rig.Lacking(t, "numpy", "apt-get install python3-pandas")
	}
	withLibraries(t, p, map[string]string{
		"stamp.py": "import os\nPID = os.getpid()", "shared.py": "import mmap\npage = mmap.mmap(-1, 1)",
		"dice.py": "import random, numpy\nown, numbers = random.Random(), numpy.random.default_rng()",
		"locked.py": `import os, threading
PID, lock, release = os.getpid(), threading.Lock(), threading.Event()
lock.acquire()
threading.Thread(target=lambda: (release.wait(), lock.release())).start()`,
	})
	needTemplates(t)
	s := served(t, p)
	for call, want := range map[string]string{"plain": "True False [] 300", "generator": "ok", "threaded": "True", "mapped": "0", "daemon": ""} {
		drawn := map[string]bool{}
		for range 3 {
			s.awaitWaiting(call + ".py")
			lines := strings.Split(strings.Trim(s.result(call, ""), `[]"`), `","`)
			if want == "" {
				want = lines[0]
			}
			equal(t, call, lines[0], want)
			for _, number := range lines[1:] {
				equal(t, call+" drew "+number+" before", drawn[number], false)
				drawn[number] = true
			}
			equal(t, "processes left behind", len(s.processes("sleep\x00987")), 0)
		}
	}
}

func TestChangesReachTheNextWarmCall(t *testing.T) {
	declare := func(more string) string {
		return `calls: show: ` + inVenv + ` & {program: "show.py", env: KEY: secret: "key"} & ` + more + `
calls: given: _python & {program: "given.py", start: "warm", input: path: string, env: PYTHONPATH: from: "path"}`
	}
	const script = "import os, own, library\nprint(1, own.N, library.N, os.environ['KEY'], os.path.basename(os.getcwd()), end='')"
	p := project(t, declare("{}"), map[string]string{"show.py": script, "own.py": "N = 1", "given.py": "import sys\nprint(sys.path[1], end='')"})
	withLibraries(t, p, map[string]string{"library.py": "N = 1"})
	s := served(t, p)
	for _, step := range []struct {
		change func()
		want   string
	}{
		{func() {}, "1 1 1 first-key project"},
		{func() { p.Write("show.py", strings.Replace(script, "(1", "(2", 1)) }, "2 1 1 first-key project"},
		{func() { p.Write("own.py", "N = 2") }, "2 2 1 first-key project"},
		{func() { withLibraries(t, p, map[string]string{"library/__init__.py": "N = 2"}) }, "2 2 2 first-key project"},
		{func() { p.Write("key.txt", "other-key") }, "2 2 2 other-key project"},
		{func() { p.Write("ael.cue", common+declare(`{dir: "out"}`)) }, "2 2 2 other-key out"},
	} {
		s.awaitWaiting("show.py")
		step.change()
		equal(t, "the next call", s.result("show", "")+s.result("show", ""), strings.Repeat(`"`+step.want+`"`, 2))
	}
	for _, path := range []string{`"/a"`, `"/b"`, `"/c"`} {
		equal(t, "a variable from the input", s.result("given", `{"path":`+path+`}`), path)
	}
}

func TestTheDeadlineOfAWarmCallBeginsWithTheCall(t *testing.T) {
	s := serve(t, both("nap", `_python & {program: "nap.py", input: seconds: int, args: [{from: "seconds"}], limits: deadline: "3s"}`),
		map[string]string{"nap.py": "import sys, time\nprint('began')\ntime.sleep(int(sys.argv[1]))"})
	s.awaitWaiting("nap.py")
	time.Sleep(3500 * time.Millisecond)
	s.result("nap", `{"seconds":0}`)
	equal(t, "a run past its deadline", seen(s.want(run.Deadline, "nap", `{"seconds":60}`)), seen(s.want(run.Deadline, "nap_cold", `{"seconds":60}`)))
	s.alike("nap.py", run.OK, "nap", `{"seconds":0}`)
}

func TestAWarmCallHasItsLimits(t *testing.T) {
	p := project(t, both("grow", `_python & {program: "grow.py", input: size: int, args: [{from: "size"}], limits: {memory: "64MiB", processes: 1}}`),
		map[string]string{"grow.py": "import sys\nprint(len(b'x' * (int(sys.argv[1]) << 20)))"})
	needEnforced(t, p)
	s := served(t, p)
	s.alike("grow.py", run.Limit, "grow", `{"size":100}`)
	s.alike("grow.py", run.OK, "grow", `{"size":40}`)
}

func TestAOneOffCallStartsCold(t *testing.T) {
	p := project(t, `calls: how: _python & {program: "how.py", start: "warm"}`, map[string]string{"how.py": "import sys\nprint(sys._getframe().f_back, end='')"})
	equal(t, "the frame above the script's", string(p.Call(run.OK, "how").Result), `"None"`)
	if shown := p.Must("explain", "how").Stdout; !strings.Contains(shown, "Waits for the call") {
		t.Errorf("ael explain does not show the adapter:\n%s", shown)
	}
}

func TestExplainSaysWhyAWarmCallIsCold(t *testing.T) {
	p := project(t, `calls: [_]: _python & {program: "a.py", start: "warm", input: f: string}
calls: plain: {}
calls: varied: env: F: from: "f"
calls: granted: {args: [{from: "f"}], paths: f: {under: "data", access: "read"}}`, map[string]string{"a.py": "", "data/a": ""})
	for name, want := range map[string]string{"plain": "start     warm\n", "varied": "comes from the input", "granted": "cold, though declared warm: each run's sandbox"} {
		if shown := p.Must("explain", name).Stdout; !strings.Contains(shown, want) {
			t.Errorf("%s lacks %q:\n%s", name, want, shown)
		}
	}
}

func TestEachLineAfterTheFirstFewIsWarm(t *testing.T) {
	p := project(t, `calls: how: _python & {program: "how.py", start: "warm", input: n: int}`,
		map[string]string{"how.py": "import sys\nprint('warm' if sys._getframe().f_back else 'cold', end='')"})
	printed := p.Pipe(strings.Repeat("{\"n\":1}\n", 6), "call", "how", "--each", "-", "--jobs", "1").Stdout
	equal(t, "warm runs in "+printed, strings.Count(printed, `"warm"`), 4)
}

func TestOneCallersGraceIsNotTheNexts(t *testing.T) {
	p := project(t, `calls: [Name=string]: _python & {
	runtime: path: "venv/bin/python", permissions: write: ["out"], program: "nap.py", entry: "nap"
	start: Name, input: seconds: int, args: [{from: "seconds"}], limits: grace: "1m"
}
calls: {warm: {}, resident: {}}`, map[string]string{"nap.py": "import time, tidy\ndef nap(seconds): time.sleep(seconds)"})
	withLibraries(t, p, map[string]string{"tidy.py": `import os, signal, time
signal.signal(signal.SIGTERM, lambda *_: (time.sleep(0.2), os.mkdir("out/tidied"), os._exit(0)))`})
	s := served(t, p)
	s.awaitWaiting("nap.py")
	for _, call := range []string{"warm", "resident"} {
		s.result(call+"?grace=1ms", `{"seconds":0}`)
		s.awaitWaiting("nap.py")
		s.want(run.Deadline, call+"?deadline=300ms", `{"seconds":60}`)
		equal(t, "what "+call+" did in its grace period", os.Remove(filepath.Join(p.Dir, "out", "tidied")), nil)
	}
}
