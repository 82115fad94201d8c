//go:build linux

package workers

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

func TestWorkersShareAQueueAndEachJobRunsOnce(t *testing.T) {
	t.Parallel()
	// Each job outlasts the broker's wait for an acknowledgement.
	s := newSite(t, "pool", `calls: job: _sh & {command: "echo $1 >>out/ids; sleep 2.5", input: id: int, args: [{from: "id"}]}`)
	s.start("--max-runs", "3")
	first, firstHome := s.worker, *s.home
	s.home.Home = t.TempDir()
	s.start("--max-runs", "3")
	for id := range 10 {
		s.caller.Write("jobs.jsonl", read(s.caller, "jobs.jsonl")+fmt.Sprintf("{\"id\":%d}\n", id))
	}
	jobs, output := s.caller.Command("call", "job", "--each", "jobs.jsonl", "--jobs", "10"), &rig.Output{}
	jobs.Stdout = output
	check(t, jobs.Start())
	rig.Eventually(t, "both are full", func() bool { return len(strings.Fields(read(s.home, "out/ids"))) >= 6 })
	check(t, first.Command.Process.Signal(syscall.SIGTERM))
	if err := jobs.Wait(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	s.want("jobs", strings.Join(slices.Sorted(strings.FieldsSeq(read(s.home, "out/ids"))), ""), "0123456789")
	s.want("the worker that left had some", len(records(&firstHome)) >= 3, true)
}

func TestABrokerThatForgetsItsQueueLosesNoCall(t *testing.T) {
	t.Parallel()
	s := newSite(t, "pool", wait)
	s.start("--max-runs", "1")
	running := s.beginWait()
	queued := s.begin("wait")
	rig.Eventually(t, "the second is on its way", func() bool { return len(records(s.caller)) == 2 })
	s.caller.Call(run.Deadline, "wait", "--limit", "deadline=1s")
	s.nats.Forget()
	s.home.Write("out/go", "")
	running.ended(run.OK)
	s.want("it waited", *queued.ended(run.OK).Report.QueuedMS > 0, true)
	s.want("runs", read(s.home, "out/started"), "ran\nran\n")
}

func TestACallersCertificateCannotPassForAWorker(t *testing.T) {
	t.Parallel()
	s := newSite(t, "pool", wait)
	got := s.home.Run("worker", "--nats", "tls://"+s.broker, "--pool", "farm",
		"--tls-ca", s.certs+"/ca.pem", "--tls-cert", s.certs+"/caller.pem", "--tls-key", s.certs+"/caller.key")
	s.wantIn(got.Stderr, "caller.pem is a caller's certificate")
	s.want("its status", got.Code, 2)
}

func TestEachMistakeOfSetupNamesItsSide(t *testing.T) {
	t.Parallel()
	const calls = `secrets: key: file: "key.txt"
calls: count: _sh & {command: "true", env: KEY: secret: "key"}
`
	s := newSite(t, "worker", calls)
	s.start()
	s.wantIn(s.caller.Call(run.Unavailable, "count").Error.Message, " says: ael.cue:")
	s.caller.Must("certs", "--dir", "other")
	for files, want := range map[string]string{
		`cert: "other/caller.pem", key: "other/caller.key"`: "your tls.cert",
		`ca: "other/ca.pem"`: "your tls.ca is not",
	} {
		s.declare(calls, "tls: {"+files+"}")
		s.wantIn(s.caller.Call(run.Unavailable, "count").Error.Hint, want)
	}
}
