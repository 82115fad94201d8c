//go:build linux

package workers

import "testing"

func TestANodesCallRunsOnItsWorker(t *testing.T) {
	everyWay(t, echo, func(s *site) {
		s.declare(echo+`grants: next: calls: ["echo"]`, "")
		s.caller.Write("main.ael", "node next(n: int) -> int { return call.echo({n: n}).n + 1; }")
		s.want("result", s.caller.Must("run", "next", "n=41").Stdout, "42\n")
		s.want("the worker's record", records(s.home)[0].Call, "echo")
	})
}
