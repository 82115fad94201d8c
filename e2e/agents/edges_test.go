//go:build linux

package agents_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ael-lang/ael/schemas/run"
)

func TestARequestGivesOneResultOrOneOutcome(t *testing.T) {
	inEachPlacement(t, `
edge e(Job) -> text<40> { mode: request; }
node far(job: Job) -> text uses storage {
    note(job.id);
    log("far has ${job.id}");
    if job.n == 1 { fail "no luck"; }
    if job.n == 2 { return "a reply that is longer than the edge lets any reply be"; }
    return "${job.n} for ${caller.name} of '${caller.tenant}'";
}
agent near(n: int) -> text { connect e to far; return e.request({id: "j${n}", n: n}); }`, func(s *site) {
		envelope := s.begin("n=9007199254740993").ends(run.OK)
		wantText(s.T, string(envelope.Result)+*envelope.Stderr.Text, `"9007199254740993 for owner of ''"`, "far has j9")
		wantText(s.T, s.begin("n=1").ends(run.Failed).Error.Error(), "main.ael:6:", "no luck")
		s.begin("n=2").ends(run.BadOutput)
		s.begin("n=-1").ends(run.BadInput)
		s.wantNotes("j9007199254740993 j1 j2")
	})
}

func TestTheDeadlineEndsARequest(t *testing.T) {
	inEachPlacement(t, `
edge e(int) -> int { mode: request; deadline: 6s; }
node far(n: int) -> int uses storage { gate("never"); return n; }
agent near() -> text {
    connect e to far;
    match try e.request(1) { ok => { return "ok"; } else(problem) => { return problem.outcome; } }
}`, func(s *site) { s.begin().gives(`"deadline"`) })
}

func TestEventsKeepTheirOrderAndAFullEdgeRefuses(t *testing.T) {
	for _, delivery := range []string{"at_most_once", "at_least_once"} {
		t.Run(delivery, func(t *testing.T) {
			inEachPlacement(t, `
edge e(Job) { mode: event; capacity: 8; key: id; delivery: `+delivery+`; }
node far(job: Job) uses storage { gate("sent"); note(job.id); }
agent near() -> int uses storage {
    connect e to far;
    var accepted = 0;
    for n in range(500) { if e.send({id: "${n}", n: n}) { accepted += 1; } }
    folder.desk.write("sent", "");
    return accepted;
}`, func(s *site) {
				s.begin().gives("8")
				s.wantNotes("0 1 2 3 4 5 6 7")
			})
		})
	}
}

func TestARunThatIsInterruptedWithEventsLeftIsNotOK(t *testing.T) {
	inEachPlacement(t, `
edge e(int) { mode: event; }
node far(n: int) uses storage { note("start"); gate("never"); }
agent near() { connect e to far; e.send(0); e.send(1); }`, func(s *site) {
		r := s.begin()
		s.awaitNote("start")
		_ = r.command.Process.Signal(os.Interrupt)
		r.ends(run.Cancelled)
		s.wantNotes("start")
	})
}

func TestAnyOrderLetsAValuePass(t *testing.T) {
	inEachPlacement(t, `
edge e(int) { mode: event; order: any; }
node far(n: int) uses storage {
    if n == 0 { gate("passed"); }
    note("${n}");
    folder.desk.write("passed", "");
}
agent near() { connect e to far; e.send(0); e.send(1); }`, func(s *site) {
		s.begin().ends(run.OK)
		s.wantNotes("1 0")
	})
}

func TestACallbackGoesToItsHandlerAndTheRunWaits(t *testing.T) {
	inEachPlacement(t, `
edge e(int) -> int { mode: callback; handler: back; }
node far(n: int) -> int uses storage { gate("sent"); return 12 / n; }
node back(reply: int) uses storage { note("${reply}"); }
agent near(n: int) uses storage { connect e to far; e.send(1); e.send(n); folder.desk.write("sent", ""); }`, func(s *site) {
		s.begin("n=4").ends(run.OK)
		s.begin("n=0").ends(run.Failed)
		s.wantNotes("12 3 12")
	}, "grants: back: desk")
}

func TestAStreamEndsFailsOrIsCancelled(t *testing.T) {
	inEachPlacement(t, `
edge e(int) -> int { mode: stream; }
node far(n: int) -> stream<int> uses storage {
    for i in range(3) { yield i; }
    if n == 1 { fail "broke off"; }
    if n == 2 { gate("never"); }
}
agent near(n: int) -> list<int> uses storage {
    connect e to far;
    for x in e.stream(n) { note("${x}"); if n == 2 { break; } }
    return e.stream(0);
}`, func(s *site) {
		s.begin("n=0").gives("[0,1,2]")
		wantText(s.T, s.begin("n=1").ends(run.Failed).Error.Message, "broke off")
		s.begin("n=2").gives("[0,1,2]")
		s.wantNotes("0 1 2 0 1 2 0")
	})
}

func TestASlowReaderSlowsTheWriter(t *testing.T) {
	inEachPlacement(t, `
edge e(int) -> text { mode: stream; deadline: 2m; }
node far(count: int) -> stream<text> uses storage {
    var item = "x";
    for _ in range(19) { item += item; }
    for _ in range(count) { yield item; note("w"); }
}
agent near() uses storage {
    connect e to far;
    for _ in e.stream(160) { for _ in range(300000) {} note("r"); }
}`, func(s *site) {
		s.begin().ends(run.OK)
		ahead, most := 0, 0
		for note := range strings.FieldsSeq(s.notes()) {
			ahead += map[string]int{"w": 1, "r": -1}[note]
			most = max(most, ahead)
		}
		// On the network, each hop has a window of its own.
		if bound := map[string]int{"together": 1, "process": 1, "network": 120}[s.placement]; ahead != 0 || most > bound {
			s.Errorf("the writer got %d items ahead, and ended %d ahead; want at most %d, and 0", most, ahead, bound)
		}
	}, `grants: far: limits: output: "100MiB"`)
}

func TestAKeyRunsTheReceiverOnce(t *testing.T) {
	inEachPlacement(t, `
edge e(Job) -> int { mode: request; key: id; }
node far(job: Job) -> int uses storage { note(job.id); return job.n + 1; }
agent near(job: Job) -> int { connect e to far; return e.request(job); }`, func(s *site) {
		s.begin("id=a", "n=1").gives("2")
		s.begin("id=a", "n=1").gives("2")
		wantText(s.T, s.begin("id=a", "n=5").ends(run.BadInput).Error.Message, "the key of another value")
		s.begin("id=b", "n=5").gives("6")
		s.wantNotes("a b")
	})
}

const gated = `
node far(job: Job) -> int uses storage { note("start"); gate("go"); note("end"); return job.n; }
agent near() -> int { connect e to far; return e.request({id: "a", n: 7}); }`

func TestAKilledReceiverLeavesAtMostOnceUnknown(t *testing.T) {
	inEachPlacement(t, `edge e(Job) -> int { mode: request; key: id; }`+gated, func(s *site) {
		first := s.begin()
		s.awaitNote("start")
		if first.killReceiver(); s.placement != "together" {
			if total := first.ends(run.Unknown).Report.Tokens.Total; total.Status != run.TokensUnknown {
				s.Errorf("what the lost receiver spent is called %s", total.Status)
			}
		}
		s.open("go")
		s.begin().ends(run.Unknown)
		s.wantNotes("start")
	})
}

const stored = `
edge e(Job) { mode: event; delivery: at_least_once; key: id; }
node far(job: Job) uses storage { if job.n == 1 { note("start"); gate("go"); } note(job.id); }
agent near(count: int) uses storage {
    connect e to far;
    for n in range(count) { e.send({id: "j${n}", n: n}); }
    folder.desk.write("accepted", "");
}`

func (s *site) beginStored() *started {
	first := s.begin("count=4")
	s.awaitNote("start")
	s.awaitFile("desk/accepted")
	return first
}

func (s *site) wantEachOnceInOrder() {
	s.Helper()
	if got := slices.DeleteFunc(strings.Fields(s.notes()), func(note string) bool { return note == "start" }); fmt.Sprint(got) != "[j0 j1 j2 j3]" {
		s.Errorf("the notes are %q", s.notes())
	}
}

func TestAtLeastOnceOutlastsAKilledReceiver(t *testing.T) {
	inEachPlacement(t, stored, func(s *site) {
		first := s.beginStored()
		if first.killReceiver(); s.placement == "together" {
			first = s.begin("count=0")
		}
		s.awaitNote("start start")
		s.open("go")
		first.ends(run.OK)
		s.wantEachOnceInOrder()
	})
}

func TestAtLeastOnceOutlastsAKilledSender(t *testing.T) {
	inEachPlacement(t, stored, func(s *site) {
		s.beginStored().kill()
		s.open("go")
		s.begin("count=0").ends(run.OK)
		s.wantEachOnceInOrder()
		s.begin("count=4").ends(run.OK)
		s.wantEachOnceInOrder()
	})
}

func TestAValueThatItsReceiverRefusesHoldsUpNoOther(t *testing.T) {
	inEachPlacement(t, `
edge e(Job) { mode: event; delivery: at_least_once; key: id; }
node far(job: Job) uses storage { folder.desk.stat(job.id); note(job.id); }
agent near() { connect e to far; e.send({id: "../ael.cue", n: 0}); e.send({id: "notes", n: 0}); }`, func(s *site) {
		wantText(s.T, *s.begin().ends(run.OK).Stderr.Text, "(denied)")
		s.wantNotes("notes")
	})
}

func TestThePlacementsDiffer(t *testing.T) {
	inEachPlacement(t, `edge e(Job) -> int { mode: request; }`+gated, func(s *site) {
		r := s.begin()
		s.awaitNote("start")
		apart := processOf(r.command.Process.Pid, "far")
		if (apart != noProcess) != (s.placement == "process") {
			s.Errorf("the receiver's own process is %d", apart)
		}
		s.open("go")
		r.gives("7")
		awaitEnd(s.T, []int{apart})
		if s.cable.SetCut(true); s.placement == "network" {
			s.begin().ends(run.Unavailable)
		} else {
			s.begin().gives("7")
		}
	})
}
