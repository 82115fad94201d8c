package runtimes

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

func TestPythonsOutputComesAtOnceAndIsKept(t *testing.T) {
	t.Parallel()
	p := rig.New(t, map[string]string{
		"ael.cue": `calls: wait: {pack: "execution/python", program: "wait.py", runtime: version: "3"}`,
		"wait.py": "import sys, time\nprint('hi')\nprint('waiting', file=sys.stderr)\ntime.sleep(600)\n",
	}, "execution/python")
	var stdout, stderr rig.Output
	call := p.Command("call", "wait", "--json")
	call.Stdout, call.Stderr = &stdout, &stderr
	if err := call.Start(); err != nil {
		t.Fatal(err)
	}
	stderr.Await(t, "waiting")
	must(t, call.Process.Signal(syscall.SIGINT))
	_ = call.Wait() // It was stopped.
	stdout.Await(t, `"hi\n"`)
}

func TestManyJVMsKeepTheirOutputClean(t *testing.T) {
	t.Parallel()
	p := rig.New(t, map[string]string{
		"ael.cue":    `calls: empty: {pack: "execution/jvm", program: "classes", entry: "Empty", runtime: version: ">=11"}`,
		"Empty.java": `public class Empty { public static void main(String[] a) { System.out.print("{}"); } }`,
	}, "execution/jvm")
	compile := p.Command()
	compile.Path, compile.Args = rig.Need(t, "javac"), []string{"javac", "-d", "classes", "Empty.java"}
	if output, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	p.Must("call", "empty")
	var calls sync.WaitGroup
	for range 20 {
		calls.Go(func() {
			if result := p.Run("call", "empty"); result.Code != 0 || strings.TrimSpace(result.Stdout) != "{}" {
				t.Errorf("got %+v", result)
			}
		})
	}
	calls.Wait()
}

func TestDotnetRunsConfined(t *testing.T) {
	t.Parallel()
	p := rig.New(t, map[string]string{"ael.cue": fmt.Sprintf(`
		_dotnet: {pack: "execution/dotnet", program: %q}
		calls: run: _dotnet & {runtime: version: "10", decode: "lines", result: [...string]}
		calls: old: _dotnet & {runtime: version: "6"}`, dotnetProgram(t))}, "execution/dotnet")

	if got := string(p.Call(run.OK, "run").Result); !strings.HasPrefix(got, `["1.234,5","E3B0C442",`) {
		t.Errorf("got %s", got)
	}
	if got := p.Call(run.Unavailable, "old").Error.Message; !strings.Contains(got, "it needs .NET 6, but") {
		t.Errorf("got %s", got)
	}
}

func TestRuntimesSizeTheirHeapsToTheLimit(t *testing.T) {
	t.Parallel()
	rig.Need(t, "node")
	rig.Need(t, "javac")
	p := rig.New(t, map[string]string{
		"ael.cue": fmt.Sprintf(`
			calls: [_]: {runtime: version: ">=1", limits: memory: "256MiB", decode: "lines", result: [...string]}
			calls: node: {pack: "execution/javascript", program: "heap.js"}
			calls: java: {pack: "execution/jvm", program: "Heap.java"}
			calls: dotnet: {pack: "execution/dotnet", program: %q}`, dotnetProgram(t)),
		"heap.js":   `console.log(Math.floor(require("v8").getHeapStatistics().heap_size_limit / 2 ** 20));`,
		"Heap.java": `class Heap { public static void main(String[] a) { System.out.println(Runtime.getRuntime().maxMemory() >> 20); } }`,
	}, "execution/javascript", "execution/jvm", "execution/dotnet")
	limited := rig.New(t, map[string]string{"ael.cue": `calls: a: {pack: "execution/process", program: "true", limits: memory: "256MiB"}`}, "execution/process")
	if limited.Run("call", "a").Code == run.Unavailable.ExitCode() {
		rig.Lacking(t, "a host that can limit memory", "run the tests as root, or in a delegated cgroup")
	}
	for _, call := range []string{"node", "java", "dotnet"} {
		result := p.Run("call", call)
		var mebibytes int
		lines := strings.FieldsFunc(result.Stdout, func(r rune) bool { return strings.ContainsRune("[]\", \n", r) })
		if len(lines) > 0 {
			mebibytes, _ = strconv.Atoi(lines[len(lines)-1])
		}
		if mebibytes < 100 || mebibytes > 200 {
			t.Errorf("%s: got %+v", call, result)
		}
	}
}
