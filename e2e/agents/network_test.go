//go:build linux

package agents_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

func (s *site) awaitFile(name string) {
	rig.Eventually(s.T, name+" is there", func() bool { return s.Has(name) })
}

func TestACutLinkIsMendedAndNothingRunsTwice(t *testing.T) {
	t.Parallel()
	s := newSite(t, "network", `edge e(Job) -> int { mode: request; }`+gated)
	r := s.begin()
	s.awaitNote("start")
	s.cable.SetCut(true)
	s.open("go")
	s.awaitNote("end")
	s.cable.SetCut(false)
	r.gives("7")
	s.wantNotes("start end")
}

func TestALinkThatStaysCutLeavesTheOutcomeUnknown(t *testing.T) {
	t.Parallel()
	s := newSite(t, "network", `edge e(Job) -> int { mode: request; deadline: 8s; }`+gated)
	r := s.begin()
	s.awaitNote("start")
	s.cable.SetCut(true)
	s.open("go")
	r.ends(run.Unknown)
	s.wantNotes("start end")
}

func TestAStreamMissesNoItemOverACutLink(t *testing.T) {
	t.Parallel()
	s := newSite(t, "network", `
edge e(int) -> int { mode: stream; }
node far(count: int) -> stream<int> uses storage {
    for i in range(count) { yield i; if i == 0 { gate("go"); } }
    note("end");
}
agent near() -> int uses storage {
    connect e to far;
    var next = 0;
    for x in e.stream(10000) { if x != next { fail "got ${x}"; } if x == 0 { note("start"); } next += 1; }
    return next;
}`)
	r := s.begin()
	s.awaitNote("start")
	s.cable.SetCut(true)
	s.open("go")
	s.awaitNote("end")
	s.cable.SetCut(false)
	r.gives("10000")
}

func TestValuesAreKeptWhileTheHostIsAway(t *testing.T) {
	t.Parallel()
	s := newSite(t, "network", strings.Replace(stored, "key: id;", "key: id; deadline: 2s; capacity: 4;", 1))
	s.open("go")
	s.cable.SetCut(true)
	wantText(t, *s.begin("count=9").ends(run.OK).Stderr.Text, "the value is kept")
	s.wantNotes("")
	s.cable.SetCut(false)
	s.Write("main.ael", stored+helpers)
	s.begin("count=0").ends(run.OK)
	s.wantEachOnceInOrder()
}

const whoami = `
edge e(Job) -> text { mode: request; }
node far(job: Job) -> text { return "${caller.name} of ${caller.tenant}"; }
agent near(job: Job) -> text { connect e to far; return e.request(job); }`

func TestAServedCallerTravelsBesideTheValue(t *testing.T) {
	inEachPlacement(t, whoami, func(s *site) {
		wantText(s.T, s.post(s.serve(), "ana", `{"id":"a","n":1}`), "ana of acme/west")
	}, twoTenants)
}

func TestOnlyASenderSaysWhomItActsFor(t *testing.T) {
	t.Parallel()
	as := func(name, senders string) string {
		return `deployments: ` + name + `: place: far: {address: deployments.network.place.far.address, senders: [` + senders + `],
			tls: {ca: "certs/ca.pem", cert: "certs/caller.pem", key: "certs/caller.key"}}`
	}
	s := newSite(t, "network", whoami, as("other", ""))
	s.placement = "other"
	wantText(t, s.begin("id=a", "n=1").ends(run.Denied).Error.Hint, "senders")
	s.cable.LeadTo(s.Start("host", "far", "--deployment", "other", "--listen", "127.0.0.1:0",
		"--tls-cert", "certs/worker.pem", "--tls-key", "certs/worker.key").Printed["host"])
	s.begin("id=a", "n=1").gives(`"owner of "`)
}

func TestAnOutsideClientNeedsOnlyTheProto(t *testing.T) {
	t.Parallel()
	rig.Need(t, "grpcurl")
	s := newSite(t, "network", `
edge counting(Job) -> text { mode: stream; }
node far(job: {id: text, n: int}) -> stream<text> { for i in range(job.n) { yield "${i} for ${caller.name}"; } }
agent near(job: Job) -> list<text> { connect counting to far; return counting.stream(job); }`,
		`expose: ["near"]`)
	s.Write("edges.proto", s.Must("export", "proto", "--deployment", "network").Stdout)
	grpcurl := func(args ...string) string {
		command := exec.CommandContext(t.Context(), "grpcurl", append([]string{"-cacert", "certs/ca.pem"}, args...)...)
		command.Dir = s.Dir
		output, _ := command.CombinedOutput()
		return string(output)
	}
	address, method := s.host.Printed["host"], "ael.edges.counting/Stream"
	known := func(args ...string) string {
		return grpcurl(append([]string{"-cert", "certs/caller.pem", "-key", "certs/caller.key"}, args...)...)
	}
	wantText(t, known("-proto", "edges.proto", "-d", `{"id":"a","n":2}`, address, method), "0 for caller", "1 for caller")
	wantText(t, known("-proto", "edges.proto", "-d", `{"id":"a","n":-1}`, address, method), "InvalidArgument")
	wantText(t, known(address, "list"), "ael.edges.counting")
	wantText(t, known("-d", `{"call":"near"}`, address, "ael.v1.Runner/Run"), "NotFound")
	if got := grpcurl("-connect-timeout", "2", "-proto", "edges.proto", "-d", `{"id":"a","n":2}`, address, method); strings.Contains(got, "0 for") {
		t.Errorf("a client with no certificate got %s", got)
	}
}

func TestABuildHasTheNetworkPacksOnlyIfAnEdgeNeedsThem(t *testing.T) {
	t.Parallel()
	s := newSite(t, "network", whoami)
	if said := s.Must("build", "--deployment", "process", "-o", "dist").Stdout; strings.Contains(said, "Packs") {
		t.Errorf("want no packs, got %s", said)
	}
	out := t.TempDir() + "/dist"
	wantText(t, s.Must("build", "--deployment", "network", "-o", out).Stdout, "execution/remote, server/grpc",
		"run NAME\n", "copy these to where it runs: certs/ca.pem, certs/worker.key, certs/worker.pem\n")
	wantText(t, s.Project.Run("-C", out, "run", "near", "id=a", "n=1").Stderr, "copy those")
	wantText(t, s.Project.Run("-C", out, "host", "far", "--listen", "127.0.0.1:0").Stderr, "copy those")
	wantText(t, s.Must("-C", out, "explain", "near", "--deployment", "process").Stdout, "far, in its own process")
	if output, err := exec.CommandContext(t.Context(), "cp", "-r", s.Dir+"/certs", out).CombinedOutput(); err != nil {
		t.Fatal(err, string(output))
	}
	command := exec.CommandContext(t.Context(), out+"/bin/ael", "-C", out, "run", "near", "id=a", "n=1", "--deployment", "network")
	command.Env = []string{"AEL_HOME=" + t.TempDir()}
	output, _ := command.CombinedOutput()
	wantText(t, string(output), "owner of")
}

func TestAMissingHostIsNamedByItsCommand(t *testing.T) {
	t.Parallel()
	const command = "ael host far --deployment network"
	s := newSite(t, "network", whoami)
	wantText(t, s.Project.Run("host", "e", "--deployment", "network").Stderr, "e is an edge", command)

	s.Must("pack", "add", "server/grpc")
	worker := s.Start("worker", "--listen", "127.0.0.1:0", "--tls-ca", "certs/ca.pem", "--tls-cert", "certs/worker.pem", "--tls-key", "certs/worker.key")
	s.cable.LeadTo(worker.Printed["worker"])
	problem := s.begin("id=a", "n=1").ends(run.Unavailable).Error
	wantText(t, problem.Message, "does not serve the edge e")
	wantText(t, problem.Hint, command)

	// The cable accepts a link even when it is cut, so this goes straight to where the host was.
	_ = s.host.Command.Process.Kill()
	<-s.host.Exited
	s.Write("ael.cue", fmt.Sprintf(declarations, s.host.Printed["host"]))
	wantText(t, s.begin("id=a", "n=1").ends(run.Unavailable).Error.Hint, command)
}

func TestAHostWithNoCertificatesBlamesNoFlag(t *testing.T) {
	t.Parallel()
	said := newSite(t, "together", whoami).Project.Run("host", "far", "--deployment", "network", "--listen", "127.0.0.1:0").Stderr
	if wantText(t, said, "ael.cue:", "ael certs"); strings.Contains(said, "--tls") {
		t.Errorf("a flag is blamed in %s", said)
	}
}

func TestCheckFindsADeploymentsMissingCertificates(t *testing.T) {
	t.Parallel()
	s := newSite(t, "together", whoami)
	s.Must("check")
	wantText(t, s.Project.Run("check", "--deployment", "network").Stderr, "ael.cue:", "ca.pem", "ael certs")
	s.Must("certs")
	s.Must("check", "--deployment", "network")
}

func TestAKeptRequestSaysWhatStoodInItsWay(t *testing.T) {
	t.Parallel()
	s := newSite(t, "network", strings.Replace(whoami, "mode: request;", "mode: request; delivery: at_least_once; key: id; deadline: 4s;", 1))
	if err := os.RemoveAll(s.Dir + "/certs"); err != nil {
		t.Fatal(err)
	}
	s.Must("certs")
	problem := s.begin("id=a", "n=1").ends(run.Deadline).Error
	wantText(t, problem.Message, "unknown authority")
	wantText(t, problem.Hint, "tls.ca")
}

func TestAHostThatIsReplacedBetweenTwoValuesLosesNeither(t *testing.T) {
	t.Parallel()
	s := newSite(t, "network", `
edge e(int) -> int { mode: request; }
node far(n: int) -> int uses storage { note("${n}"); return n; }
agent near() -> int uses storage {
    connect e to far;
    let first = e.request(1) + e.request(2);
    note("sent");
    gate("go");
    return first + e.request(3);
}`)
	r := s.begin()
	s.awaitNote("sent")
	_ = s.host.Command.Process.Signal(syscall.SIGTERM)
	<-s.host.Exited
	if listed := s.Must("runs").Stdout; strings.Count(listed, "edges.e") != 2 {
		t.Errorf("want both values in %s", listed)
	}
	s.startHost()
	s.open("go")
	r.gives("6")
	s.wantNotes("1 2 sent 3")
}

func TestAMissingCertificateIsFoundBeforeAnyWork(t *testing.T) {
	t.Parallel()
	s := newSite(t, "network", `
edge e(int) -> int { mode: request; }
node far(n: int) -> int { return n; }
agent near() -> int uses storage {
    connect e to far;
    note("began");
    match try call.idle() {
        unavailable => { return e.request(0); }
        ok(output) => { return e.request(1); }
        else(problem) => { fail problem.message; }
    }
}`,
		`calls: idle: {pack: "execution/process", program: "/bin/true"}, grants: near: calls: ["idle"]`)
	s.begin().gives("0") // A missing pack is the node's own to handle.
	s.Must("pack", "add", "execution/process")
	s.begin().gives("1")
	if err := os.Remove(s.Dir + "/certs/worker.key"); err != nil {
		t.Fatal(err)
	}
	wantText(t, s.begin().ends(run.Unavailable).Error.Message, "worker.key")
	s.wantNotes("began began")
}

func TestASenderThatIsTakenOutLosesTheLineThatItHasOpen(t *testing.T) {
	t.Parallel()
	s := newSite(t, "network", `
edge e(int) -> int { mode: request; }
node far(n: int) -> int { return n; }
agent near() -> text uses storage {
    connect e to far;
    note("sent${e.request(1)}");
    while true {
        match try e.request(2) { ok => {} else(problem) => { return problem.outcome; } }
    }
}`, `callers: worker: calls: ["edges.e"]`)
	r := s.begin()
	s.awaitNote("sent1")
	s.Write("ael.cue", strings.Replace(s.declared, "callers: worker:", "callers: another:", 1))
	r.gives(`"denied"`)
}
