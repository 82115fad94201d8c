package soak

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/schemas/run"
)

func (x *exchange) outcome() run.Outcome {
	if x.envelope == nil {
		return ""
	}
	return x.envelope.Outcome
}

// expected is how it ends if nothing disturbs it.
func (x *exchange) expected() run.Outcome {
	if x.call == "stall" && x.Act != "misfit" {
		return run.Deadline
	}
	return map[string]run.Outcome{
		"answer": run.OK, "litter": run.OK, "fail": run.Failed, "garble": run.BadOutput, "flood": run.Limit, "misfit": run.BadInput,
	}[x.Act]
}

func (x *exchange) String() string {
	envelope, _ := json.Marshal(x.envelope)
	return fmt.Sprintf("%s on %s at %s for %v, %+v, leave %q, %d effects: %v %.1200s",
		x.call, x.channel, x.began.Format("15:04:05.000"), x.ended.Sub(x.began), x.order, x.leave, x.effects, x.err, envelope)
}

func (x *exchange) wholeFile() string { return strings.Repeat(x.Nonce+"\n", 1000) }

var nonces = regexp.MustCompile(`\b(acme|birch|cedar|owner|board)-\d+\n`)

// judge says what is wrong with an exchange, if anything. Harm excuses a loss, but never a lie.
func (x *exchange) judge(harmed bool) string {
	var receipt struct {
		Nonce  string   `json:"nonce"`
		Served []string `json:"served"`
	}
	logged := ""
	if x.envelope != nil {
		_ = json.Unmarshal(x.envelope.Result, &receipt)
		if stderr := x.envelope.Stderr; stderr != nil && stderr.Text != nil {
			logged = *stderr.Text
		}
	}
	ok, refused := x.outcome() == run.OK, errors.Is(x.err, errRefused)
	lost := []run.Outcome{"", run.Cancelled, run.Unknown, run.Unavailable, run.NotStarted, run.Signaled, run.Failed}
	switch {
	case x.ended.Sub(x.began) >= patience:
		return "it hung"
	case x.effects > 1:
		return "it ran twice"
	case x.effects > 0 && !x.retried && (refused || x.envelope != nil && !x.envelope.Started):
		return "it ran, and says that it did not"
	case ok && (x.effects == 0 || x.expected() != run.OK):
		return "it is ok, and did not do its work"
	case ok && receipt.Nonce != x.Nonce:
		return "its result is another's"
	case ok && !slices.Equal(receipt.Served, []string{x.Tenant}):
		return "its process has served another tenant"
	case slices.ContainsFunc(nonces.FindAllString(logged, -1), func(nonce string) bool { return nonce != x.Nonce+"\n" }):
		return "its log is another's"
	case x.call == "save" && (ok || x.saved != "") && x.saved != x.wholeFile():
		return "its file is not whole"
	case x.saved != "" && x.envelope != nil && !ok && x.outcome() != run.Unknown && !x.retried:
		return "it failed, and wrote its file"
	case x.outcome() == x.expected(), harmed && slices.Contains(lost, x.outcome()):
	case x.leave != "" && (x.outcome() == "" || x.outcome() == run.Cancelled):
	case x.leave != "" && remote(x) && x.outcome() == run.Unknown: // A slow worker did not confirm it in time.
	case refused && x.channel == "gateway": // It takes eight at once.
	default:
		return "its outcome should be " + string(x.expected())
	}
	return ""
}

func (s *site) takeSaved(x *exchange) string {
	defer os.Remove(s.path("disk/out/" + x.Target))
	return read(s.path("disk/out/" + x.Target))
}

func (s *site) judgeAll() {
	effects, outcomes, done := map[string]int{}, map[run.Outcome]int{}, map[string]int{}
	for nonce := range strings.FieldsSeq(read(s.path("ledger/effects"))) {
		effects[nonce]++
	}
	var slowest time.Duration
	for _, x := range s.exchanges {
		x.effects, slowest = effects[x.Nonce], max(slowest, x.ended.Sub(x.began))
		outcomes[x.outcome()]++
		harmed, during := false, ""
		for _, u := range s.upsets {
			if u.began.Before(x.ended) && x.began.Before(u.ended) {
				harmed, during = harmed || u.harms(x), during+" ("+u.name+")"
			}
		}
		if wrong := x.judge(harmed); wrong != "" {
			s.complain(fmt.Sprintf("%s%s: %v", wrong, during, x))
		}
	}
	for _, u := range s.upsets {
		done[u.name]++
	}
	s.t.Logf("%d requests, the slowest in %v, with the outcomes %v", len(s.exchanges), slowest.Round(time.Millisecond), outcomes)
	s.t.Logf("faults: %v; complaints: %d", done, s.complaints)
}

func TestTheJudgeFindsEachFault(t *testing.T) {
	for want, spoil := range map[string]func(*exchange){
		"":                                      func(*exchange) {},
		"it hung":                               func(x *exchange) { x.ended = x.began.Add(patience) },
		"it ran twice":                          func(x *exchange) { x.effects = 2 },
		"it ran, and says that it did not":      func(x *exchange) { x.envelope = &run.Envelope{Outcome: run.Unavailable} },
		"it is ok, and did not do its work":     func(x *exchange) { x.effects = 0 },
		"its result is another's":               func(x *exchange) { x.Nonce = "acme-2" },
		"its process has served another tenant": func(x *exchange) { x.Tenant = "birch" },
		"its log is another's":                  func(x *exchange) { x.envelope.Stderr = &run.Stream{Text: new("birch-7\n")} },
		"its file is not whole":                 func(x *exchange) { x.saved = x.saved[:100] },
		"it failed, and wrote its file":         func(x *exchange) { x.envelope.Outcome = run.Failed },
		"its outcome should be ok":              func(x *exchange) { x.envelope.Outcome, x.saved = run.BadOutput, "" },
	} {
		x := &exchange{call: "save", order: order{Nonce: "acme-1", Tenant: "acme", Act: "answer"}, effects: 1}
		x.saved, x.envelope = x.wholeFile(), &run.Envelope{Outcome: run.OK, Started: true, Result: []byte(`{"nonce": "acme-1", "served": ["acme"]}`)}
		if spoil(x); x.judge(true) != want {
			t.Errorf("got %q, want %q", x.judge(true), want)
		}
	}
}
