//go:build linux

package channels

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/ael-lang/ael/schemas/run"
)

func TestEveryChannelSaysHowSureATokenCountIs(t *testing.T) {
	t.Parallel()
	const said = `"choices": [{"message": {"content": "12345678"}, "finish_reason": "stop"}]`
	replies := map[string]string{
		"/reported/chat/completions":  `{` + said + `, "usage": {"prompt_tokens": 7, "completion_tokens": 1}}`,
		"/estimated/chat/completions": `{` + said + `}`,
	}
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, replies[r.URL.Path]) }))
	t.Cleanup(endpoint.Close)
	cases := []struct {
		outcomeCase
		total int64
	}{
		{outcomeCase{call: "reported", outcome: run.OK, status: 200}, 8},
		{outcomeCase{call: "estimated", outcome: run.OK, status: 200}, 3},
		{outcomeCase{call: "unknown", outcome: run.Failed, status: 422}, 0},
	}
	more, source := "\nexpose: [\"reported\", \"estimated\", \"unknown\"]\n", ""
	for _, c := range cases {
		more += fmt.Sprintf(`models: %[1]s: {pack: "model/openai", url: "%[2]s/%[1]s", model: "small"}, grants: %[1]s: models: [%[1]q]`+"\n", c.call, endpoint.URL)
		source += fmt.Sprintf(`node %[1]s() -> text { return model.%[1]s.ask<text>("a", "b"); }`+"\n", c.call)
	}
	p := newProject(t, more)
	p.Write("ask.ael", source)
	p.Must("pack", "add", "model/openai")
	s := serveProject(t, p)
	for name, route := range routes {
		t.Run(name, func(t *testing.T) {
			needClient(t, name)
			for _, c := range cases {
				envelope, wire := route(s.on(t), c.outcomeCase)
				if envelope.Outcome != c.outcome || envelope.Report == nil || envelope.Report.Tokens == nil {
					t.Fatalf("%s: got %s", c.call, wire)
				}
				total := envelope.Report.Tokens.Total
				if string(total.Status) != c.call || (total.Count == nil) != (c.total == 0) || total.Count != nil && *total.Count != c.total {
					t.Errorf("want %d tokens, %s; got %s", c.total, c.call, wire)
				}
			}
		})
	}
}
