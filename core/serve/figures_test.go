package serve_test

import (
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/schemas/run"
)

func TestFiguresCountEachRunOnceOnEveryChannel(t *testing.T) {
	service := start(t, newProject(t), serve.Options{})
	for range 3 {
		must(service.Run(t.Context(), keyed("ann", "echo", "1"), run.Live{}))
	}
	for _, call := range []string{"echo", "payroll"} {
		must(service.Run(t.Context(), ask(run.Credential{Channel: "grpc", Token: "ann-token"}, call, "1"), run.Live{}))
	}
	callsOf := func(name string) map[string]*run.CallFigures {
		var figures run.Figures
		want(t, "reading", json.Unmarshal(must(service.Figures(as(name))), &figures), nil)
		return figures.Calls
	}
	echo := callsOf("amy")["echo"]
	want(t, "runs", [2]uint64{echo.Ended["http"]["ok"], echo.Ended["grpc"]["ok"]}, [2]uint64{1, 1})
	want(t, "tokens", echo.Tokens["output"]["reported"], 4)
	want(t, "within 4 and 16 ms", [2]uint64(echo.Within[1:]), [2]uint64{0, 2})
	want(t, "the calls that each sees", [3]int{len(callsOf("ann")), len(callsOf("amy")), len(callsOf("bob"))}, [3]int{2, 1, 0})
}
