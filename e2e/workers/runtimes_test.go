//go:build linux

package workers

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

func TestEveryRuntimeWorksThroughAWorker(t *testing.T) {
	rig.Need(t, "node")
	rig.Need(t, "java")
	dotnet := rig.Need(t, "dotnet")
	t.Parallel()
	const calls = `_scorer: {input: {id: string, amount: number, items: [...{qty: int}]}, result: {id: string, units: int, high: bool}}
calls: node: _scorer & {pack: "execution/javascript", program: "scorer/score.mjs", runtime: version: ">=20"}
calls: dotnet: _scorer & {pack: "execution/dotnet", program: "out/Score.dll", runtime: version: "10"}
calls: java: {pack: "execution/jvm", program: "scorer/Score.java", runtime: version: ">=17", args: ["C-1", "10", "2"], result: _scorer.result}
`
	s := newSite(t, "worker", calls)
	check(t, os.CopyFS(filepath.Join(s.home.Dir, "scorer"), os.DirFS(filepath.Join(rig.Checkout(), "examples", "scorer"))))
	build := exec.Command(dotnet, "build", "scorer/dotnet", "-o", "out", "--disable-build-servers")
	build.Dir, build.Env = s.home.Dir, append(build.Environ(), "DOTNET_CLI_TELEMETRY_OPTOUT=1")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	s.home.Must("pack", "add", "execution/javascript", "execution/jvm", "execution/dotnet")
	s.start()
	claim := []string{"id=C-1", "amount=10", `items=[{"qty": 2}]`}
	for _, args := range [][]string{append([]string{"node"}, claim...), append([]string{"dotnet"}, claim...), {"java"}} {
		s.want(args[0], string(s.caller.Call(run.OK, args...).Result), `{"id":"C-1","units":2,"high":false}`)
	}
	s.want("runs recorded by the worker", len(records(s.home)), 3)
}
