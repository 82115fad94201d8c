//go:build linux

package workers

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

const wait = `calls: wait: _sh & {command: _wait, limits: deadline: "4m"}
`

func TestALostLinkComesBackToTheSameRun(t *testing.T) {
	everyWay(t, wait, func(s *site) {
		call := s.beginWait()
		call.stderr.Await(s, "before")
		s.cable.SetCut(true)
		s.cable.SetCut(false)
		s.home.Write("out/go", "")
		s.want("result", string(call.ended(run.OK).Result), `"done"`)
		s.want("runs", read(s.home, "out/started"), "ran\n")
		s.want("output that was shown twice", strings.Count(call.stderr.String(), "before"), 1)
	})
}

func TestWhatIsUnknownCanBeAskedLater(t *testing.T) {
	everyWay(t, wait, func(s *site) {
		s.declare(wait, `reconnect: "100ms"`)
		call := s.beginWait()
		s.cable.SetCut(true)
		lost := call.ended(run.Unknown)
		s.want("started", lost.Started, true)
		s.want("while it is cut", records(s.caller, lost.ID)[0].Outcome, run.Unknown)
		s.cable.SetCut(false)
		s.wantIn(s.caller.Must("runs", lost.ID).Stdout, "running")
		s.home.Write("out/go", "")
		s.wantIn(s.caller.Must("runs", lost.ID, "--follow").Stdout, `"done"`)
		s.want("from then on", records(s.caller)[0].Outcome, run.OK)
		s.want("runs", read(s.home, "out/started"), "ran\n")
	})
}

func TestARunOutlivesAKilledCaller(t *testing.T) {
	everyWay(t, wait, func(s *site) {
		check(s, s.beginWait().process.Kill())
		rig.Eventually(s, "the caller's record is unknown", func() bool { return records(s.caller)[0].Outcome == run.Unknown })
		s.home.Write("out/go", "")
		s.wantIn(s.caller.Must("runs", records(s.caller)[0].ID, "--follow").Stdout, `"done"`)
	})
}

func TestAKilledWorkerSaysUnknownAndRunsNothingAgain(t *testing.T) {
	everyWay(t, wait, func(s *site) {
		call := s.beginWait()
		kill(s.worker)
		s.start()
		s.wantIn(call.ended(run.Unknown).Error.Message, "ended before the run did")
		s.want("runs", read(s.home, "out/started"), "ran\n")
	})
}

func TestAWorkerThatLostItsRecordsRunsNothingAgain(t *testing.T) {
	everyWay(t, wait, func(s *site) {
		s.declare(wait, `reconnect: "3s"`)
		call := s.beginWait()
		kill(s.worker)
		check(s, os.RemoveAll(s.home.Home+"/state"))
		s.start()
		call.ended(run.Unknown)
		s.want("runs", read(s.home, "out/started"), "ran\n")
	})
}

func TestARepeatableRunIsTriedAgain(t *testing.T) {
	everyWay(t, wait+"calls: wait: repeatable: true", func(s *site) {
		call := s.beginWait()
		call.stderr.Await(s, "before")
		kill(s.worker)
		s.start()
		rig.Eventually(s, "it starts again", func() bool { return read(s.home, "out/started") == "ran\nran\n" })
		rig.Eventually(s, "the second try is heard", func() bool { return strings.Count(call.stderr.String(), "before") == 2 })
		s.home.Write("out/go", "")
		call.ended(run.OK)
	})
}

func TestAWorkerThatReportsLateCompletesTheRunOnce(t *testing.T) {
	everyWay(t, wait, func(s *site) {
		call := s.beginWait("--limit", "deadline=4s", "--limit", "grace=100ms")
		pid := s.worker.Command.Process.Pid
		check(s, syscall.Kill(pid, syscall.SIGSTOP))
		defer func() { _ = syscall.Kill(pid, syscall.SIGCONT) }()
		lost := call.ended(run.Unknown)
		check(s, syscall.Kill(pid, syscall.SIGCONT))
		s.want("asked later", s.caller.Run("runs", lost.ID, "--follow").Code, run.Deadline.ExitCode())
		s.want("runs", read(s.home, "out/started"), "ran\n")
	})
}

func TestCancellationCrossesTheLink(t *testing.T) {
	everyWay(t, wait, func(s *site) {
		call := s.beginWait()
		check(s, call.process.Signal(os.Interrupt))
		s.want("started", call.ended(run.Cancelled).Started, true)
		s.want("on the worker", records(s.home)[0].Outcome, run.Cancelled)

		id := strings.TrimSpace(s.caller.Must("call", "wait", "--detach").Stdout)
		s.wantIn(s.caller.Must("runs").Stdout, "sent")
		s.wantIn(s.caller.Must("runs", id, "--cancel").Stdout, "cancelled")
	})
}

func TestARunWhoseDeadlinePassedInTheQueueNeverStarts(t *testing.T) {
	everyWay(t, wait, func(s *site) {
		kill(s.worker)
		s.start("--max-runs", "1")
		first := s.beginWait()
		s.want("started", s.caller.Call(run.Deadline, "wait", "--limit", "deadline=1500ms").Started, false)
		s.home.Write("out/go", "")
		first.ended(run.OK)
		s.caller.Call(run.OK, "wait")
		s.want("runs", read(s.home, "out/started"), "ran\nran\n")
	})
}

func TestADrainingWorkerEndsItsRunsAndThenIsUnavailable(t *testing.T) {
	everyWay(t, wait, func(s *site) {
		call := s.beginWait()
		check(s, s.worker.Command.Process.Signal(syscall.SIGTERM))
		s.worker.Log.Await(s, "stopping")
		s.home.Write("out/go", "")
		call.ended(run.OK)
		<-s.worker.Exited
		s.want("started", s.caller.Call(run.Unavailable, "wait", "--limit", "deadline=2s").Started, false)
	})
}

// A gRPC server with default settings hangs up at a client's fourth ping.
func TestASilentRunOutlastsTheCallersPings(t *testing.T) {
	t.Parallel()
	const silent = `calls: silent: _sh & {command: "sleep 45", limits: deadline: "5m"}`
	s := newSite(t, "worker", silent)
	s.start()
	// With no time to reconnect, a link that was dropped would end in unknown.
	s.declare(silent, `reconnect: "1ms"`)
	s.caller.Call(run.OK, "silent")
}
