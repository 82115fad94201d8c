//go:build linux

package agents_test

import (
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

const twoTenants = `expose: ["near"], secrets: {ana: env: "ANA", bo: env: "BO"}
callers: {
	ana: {token: secret: "ana", tenant: "acme/west", calls: ["near"]}
	bo: {token: secret: "bo", tenant: "other", calls: ["near"]}
	worker: calls: ["edges.e"]
}`

const tokenEnd = "-has-a-token-that-is-long-enough"

func (s *site) serve(flags ...string) *rig.Server {
	s.Must("pack", "add", "server/http")
	s.Env = []string{"ANA=ana" + tokenEnd, "BO=bo" + tokenEnd}
	return s.Serve(append([]string{"--http", "127.0.0.1:0", "--deployment", s.placement, "--drain", "1ms"}, flags...)...)
}

// post gives near's envelope, or nothing if the server has gone.
func (s *site) post(server *rig.Server, caller, input string) string {
	request, _ := http.NewRequestWithContext(s.Context(), http.MethodPost, server.Printed["http"]+"/v1/calls/near", strings.NewReader(input))
	request.Header = http.Header{"Authorization": {"Bearer " + caller + tokenEnd}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func (s *site) crash(server *rig.Server) {
	family := rig.Family(server.Command.Process.Pid)
	_ = server.Command.Process.Kill()
	<-server.Exited
	awaitEnd(s.T, family)
}

func TestATenantNeitherFillsNorDeliversAnothersQueue(t *testing.T) {
	for _, delivery := range []string{"at_most_once", "at_least_once"} {
		t.Run(delivery, func(t *testing.T) {
			inEachPlacement(t, `
edge e(Job) { mode: event; capacity: 1; key: id; deadline: 5m; delivery: `+delivery+`; }
node far(job: Job) uses storage { note(caller.name); if caller.name == "ana" { gate("never"); } }
agent near(id: text) -> bool { connect e to far; return e.send({id: id, n: 0}); }`, func(s *site) {
				server := s.serve()
				go s.post(server, "ana", `{"id":"a"}`)
				s.awaitNote("ana")
				wantText(s.T, s.post(server, "ana", `{"id":"b"}`), `"result":false`)
				wantText(s.T, s.post(server, "bo", `{"id":"a"}`), `"result":true`)
				s.crash(server)
				s.begin("id=a").gives("true")
				s.wantNotes("ana bo owner")
			}, twoTenants)
		})
	}
}

func TestAServerThatComesBackDeliversWhatWasKept(t *testing.T) {
	inEachPlacement(t, stored, func(s *site) {
		server := s.serve()
		go s.post(server, "ana", `{"count":4}`)
		s.awaitNote("start")
		s.awaitFile("desk/accepted")
		s.crash(server)
		s.open("go")
		s.serve()
		s.awaitNote("j3")
		s.wantEachOnceInOrder()
	}, twoTenants)
}

func TestAHostThatComesBackDeliversWhatWasKept(t *testing.T) {
	t.Parallel()
	s := newSite(t, "network", stored)
	s.beginStored().kill()
	s.crash(s.host)
	s.open("go")
	s.startHost()
	s.awaitNote("j3")
	s.wantEachOnceInOrder()
}

func TestAValueThatADeadlineCutsOffIsNeverLost(t *testing.T) {
	inEachPlacement(t, `
edge e(Job) { mode: event; delivery: at_least_once; key: id; }
node far(job: Job) uses storage { if job.n == 0 { gate("go"); } note(job.id); }
agent near(count: int) { connect e to far; for n in range(count) { e.send({id: "j${n}", n: n}); } }`, func(s *site) {
		logged := *s.begin("count=2").ends(run.OK).Stderr.Text
		wantText(s.T, logged, "the value is kept")
		var aside []string
		rig.Eventually(s.T, "it is set aside, and the next has gone on", func() bool {
			logged += *s.begin("count=0").ends(run.OK).Stderr.Text
			aside = regexp.MustCompile(`set aside in (\S+)\.refused`).FindStringSubmatch(logged)
			return aside != nil && s.notes() == "j1"
		})
		s.open("go")
		s.Write("ael.cue", strings.Replace(s.declared, `"1s"`, `"1m"`, 1))
		if err := os.Rename(aside[1]+".refused", aside[1]); err != nil {
			s.Fatal(err)
		}
		s.begin("count=0").ends(run.OK)
		s.awaitNote("j1 j0")
	}, `grants: far: limits: deadline: "1s"`)
}

func TestARepeatedKeyRunsACallbacksHandlerOnce(t *testing.T) {
	inEachPlacement(t, `
edge e(Job) -> text { mode: callback; handler: back; key: id; }
node far(job: Job) -> text { return job.id; }
node back(reply: text) uses storage { note(reply); }
agent near(id: text) { connect e to far; e.send({id: "a", n: 0}); e.send({id: id, n: 0}); }`, func(s *site) {
		s.begin("id=a").ends(run.OK)
		s.begin("id=b").ends(run.OK)
		s.wantNotes("a b")
	}, "grants: back: desk")
}

// Its receiver is elsewhere, and so is the memory of which keys that has handled.
func TestAKeptValueIsLeftToItsOwnDeployment(t *testing.T) {
	t.Parallel()
	s := newSite(t, "network", strings.Replace(stored, "key: id;", "key: id; deadline: 1s;", 1))
	s.open("go")
	s.cable.SetCut(true)
	s.begin("count=4").ends(run.OK)
	s.placement = "together"
	logged := *s.begin("count=0").ends(run.OK).Stderr.Text
	s.wantNotes("")
	wantText(t, logged, "--deployment network")
	s.placement = "network"
	s.cable.SetCut(false)
	s.Write("main.ael", stored+helpers)
	s.begin("count=0").ends(run.OK)
	s.wantEachOnceInOrder()
}

func TestAServerThatStopsLetsAKeptValueEnd(t *testing.T) {
	t.Parallel()
	s := newSite(t, "together", `
edge e(Job) { mode: event; delivery: at_least_once; key: id; deadline: 5m; }
node far(job: Job) uses storage { note("start"); gate("go"); note(job.id); }
agent near() uses storage { connect e to far; e.send({id: "a", n: 0}); e.send({id: "b", n: 0}); folder.desk.write("accepted", ""); }`, twoTenants)
	r := s.begin()
	s.awaitNote("start")
	s.awaitFile("desk/accepted")
	r.kill()
	server := s.serve("--drain", "5m")
	s.awaitNote("start start")
	_ = server.Command.Process.Signal(syscall.SIGTERM)
	server.Log.Await(t, "runs in progress (1)")
	s.open("go")
	<-server.Exited
	s.wantNotes("start start a")
}
