package calls

import (
	"io"
	"strings"
	"syscall"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

func TestALogIsCutAndChangesNothing(t *testing.T) {
	p := shell(t, `calls: noisy: _sh & {command: "seq 100000 >&2; echo done", limits: output: "1KiB"}`)
	envelope := p.Call(run.OK, "noisy")
	wantResult(t, envelope, `"done\n"`)
	log := envelope.Stderr
	if log.Kept != 1024 || len(*log.Text) != 1024 || log.Produced != 588895 ||
		!strings.HasPrefix(*log.Text, "1\n2\n") || !strings.HasSuffix(*log.Text, "99999\n100000\n") {
		t.Errorf("kept %d of %d: %q", log.Kept, log.Produced, *log.Text)
	}
	live := p.Must("call", "noisy").Stderr
	wantIn(t, live, "1\n2\n", "bytes cut]", "99999\n100000\n", "1024 bytes kept of 588895 produced")
	if len(live) > 2048 {
		t.Errorf("%d bytes were passed on", len(live))
	}
}

func TestUnreadInputIsNoFailure(t *testing.T) {
	p := shell(t, `calls: early: _sh & {command: "exit 3", input: text: string}`)
	p.Write("in.json", `{"text": "`+strings.Repeat("x", 1<<20)+`"}`)
	if code := *p.Call(run.Failed, "early", "--input", "in.json").ExitCode; code != 3 {
		t.Errorf("exit code %d", code)
	}
}

func TestEndlessOutputEndsInLimitInLittleMemory(t *testing.T) {
	p := shell(t, `calls: {
		zeros: _sh & {command: "head -c 10G /dev/zero"}
		noise: _sh & {command: "head -c 10G /dev/urandom"}
		lines: _sh & {command: "yes", decode: "lines"}
	}`)
	p.Must("check") // The helpers that compile and plan would count as its children.
	for _, name := range []string{"zeros", "noise", "lines"} {
		command := p.Command("call", name, "--json")
		command.Stdout = io.Discard
		_ = command.Run()
		peak := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
		if code := command.ProcessState.ExitCode(); code != run.Limit.ExitCode() || peak > 100e6 {
			t.Errorf("%s: exit code %d, with %d MB", name, code, peak/1e6)
		}
	}
}

func TestCtrlCCancelsAndKeepsWhatWasSaid(t *testing.T) {
	p := shell(t, `calls: wait: _sh & {command: "trap 'echo bye >&2; exit 143' TERM; echo ready >&2; while :; do sleep 0.05; done", limits: grace: "30s"}`)
	var stdout, stderr rig.Output
	command := p.Command("call", "wait", "--json")
	command.Stdout, command.Stderr, command.SysProcAttr = &stdout, &stderr, &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	stderr.Await(t, "ready")
	_ = syscall.Kill(-command.Process.Pid, syscall.SIGINT)
	_ = command.Wait()
	wantIn(t, stdout.String(), `"outcome":"cancelled"`, `bye`)
	if code := command.ProcessState.ExitCode(); code != run.Cancelled.ExitCode() {
		t.Errorf("exit code %d", code)
	}
}

func TestWhatAKilledRunStagedIsSweptAway(t *testing.T) {
	p := shell(t, `calls: write: _sh & {
		command: #"echo half >"$1"; echo ready >&2; sleep $2"#, input: {to: string, wait: int}, args: [{from: "to"}, {from: "wait"}]
		paths: to: {under: "out", access: "write"}}`)
	p.Write("out/.keep", "")
	var stderr rig.Output
	command := p.Command("call", "write", "to=a", "wait=600")
	command.Stderr = &stderr
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	stderr.Await(t, "ready")
	p.Call(run.OK, "write", "to=b", "wait=0")
	if !p.Has("out/.ael-staging") {
		t.Error("a live run's files were swept away")
	}
	_ = command.Process.Kill()
	_ = command.Wait()
	p.Call(run.OK, "write", "to=c", "wait=0")
	if p.Has("out/a") || !p.Has("out/b") || p.Has("out/.ael-staging") {
		t.Error("the killed run left something")
	}
}
