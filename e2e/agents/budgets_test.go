//go:build linux

package agents_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/ael-lang/ael/schemas/run"
)

const hungrySubagents = `
edge e(text) -> int { mode: request; deadline: 1m; }
fn mebibyte() -> text {
    var held = "x";
    for _ in range(20) { held = held + held; }
    return held;
}
KIND holds(more: int) -> int {
    let held = mebibyte();
    if more > 0 { return await spawn holds(more - 1) + len(held); }
    return len(held);
}
KIND keeps() uses storage {
    let held = mebibyte();
    note("holds");
    gate("go");
    note(held);
}
KIND gives() -> text { return mebibyte(); }
agent far(way: text) -> int uses storage {
    match way {
        "in turn" => { for _ in range(10) { await spawn gives(); } return 10; }
        "nested" => { return await spawn holds(9); }
        "unawaited" => {
            for _ in range(60) { spawn gives(); await spawn holds(0); }
            return 0;
        }
        else => {
            for n in range(3) {
                spawn keeps();
                while len(folder.desk.read_text<99>("notes")) <= 6 * n {}
            }
            return await spawn holds(2);
        }
    }
}
agent near(way: text) -> int { connect e to far; return e.request(way); }`

func TestSubagentsShareTheirParentsMemory(t *testing.T) {
	for _, kind := range []string{"subagent", "isolated subagent"} {
		t.Run(kind, func(t *testing.T) {
			grants := `grants: far: limits: memory: "5MiB"` + "\n"
			if kind != "subagent" {
				needUserNamespaces(t)
				grants += "grants: keeps: desk"
			}
			source := strings.ReplaceAll(hungrySubagents, "KIND", kind)
			inEachPlacement(t, source, func(s *site) {
				s.begin("way=in turn").gives("10")
				for _, way := range []string{"nested", "at once", "unawaited"} {
					wantText(s.T, s.begin("way="+way).ends(run.Limit).Error.Message, "together need more than their 5MiB")
				}
			}, grants)
		})
	}
}

func TestAReceiverGetsOnlyTheTokensThatItsSenderHasLeft(t *testing.T) {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"choices":[{"message":{"content":"a"},"finish_reason":"stop"}],"usage":{"prompt_tokens":90,"completion_tokens":10}}`)
	}))
	t.Cleanup(model.Close)
	inEachPlacement(t, `
edge e(int) -> text { mode: request; }
node far(n: int) -> text uses storage { let said = model.main.ask<text>("a", "b"); note("${n}"); return said; }
agent near() { connect e to far; for n in range(5) { e.request(n); } }`, func(s *site) {
		s.Must("pack", "add", "model/openai")
		envelope := s.begin().ends(run.Limit)
		wantText(s.T, envelope.Error.Limit+" "+envelope.Error.Hint, "tokens", "the run that sent this one")
		s.wantNotes("0 1")
		if envelope.Spent != 0 || envelope.Report != nil {
			s.Errorf("a hidden count shows in %+v", envelope)
		}
		s.begin("--limit", "tokens=100").ends(run.Limit)
		s.wantNotes("0 1 0")
	}, fmt.Sprintf(`models: main: {pack: "model/openai", url: %q, model: "m"}`, model.URL),
		`grants: {near: limits: tokens: 200, far: models: ["main"]}, reports: false`)
}
