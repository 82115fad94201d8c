package calls

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

func TestCtrlCEndsTheWaitForInput(t *testing.T) {
	command := shell(t, echo).Command("call", "echo", "--input", "-")
	input, _ := command.StdinPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	// More than a pipe holds, so ael is reading by the time that it is written.
	if _, err := input.Write([]byte(strings.Repeat(" ", 512<<10))); err != nil {
		t.Fatal(err)
	}
	_ = command.Process.Signal(os.Interrupt)
	if err := command.Wait(); command.ProcessState.ExitCode() != run.Cancelled.ExitCode() {
		t.Errorf("got %v", err)
	}
}

func TestAHangUpIsIgnoredUnderNohup(t *testing.T) {
	p := shell(t, `calls: wait: _sh & {command: "echo waiting >&2; until [ -e in/go ]; do sleep 0.1; done; sleep 0.1", permissions: read: ["in"]}`)
	p.Write("in/other", "")
	ael := p.Command("call", "wait")
	var said rig.Output
	command := exec.Command("nohup", append([]string{ael.Path}, ael.Args[1:]...)...)
	command.Dir, command.Env, command.Stderr = ael.Dir, ael.Env, &said
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	said.Await(t, "waiting")
	_ = command.Process.Signal(syscall.SIGHUP)
	p.Write("in/go", "")
	if err := command.Wait(); err != nil {
		t.Errorf("%v: %s", err, said.String())
	}
}

func TestSIGTERMEndsAelWhileNobodyReads(t *testing.T) {
	p := shell(t, `calls: {
		result: _sh & {command: "yes | head -c 4000000"}
		log: _sh & {command: "yes >&2", limits: grace: "100ms"}
	}`)
	for name, pipe := range map[string]func(*exec.Cmd) (io.ReadCloser, error){"result": (*exec.Cmd).StdoutPipe, "log": (*exec.Cmd).StderrPipe} {
		command := p.Command("call", name)
		unread, _ := pipe(command)
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		if _, err := unread.Read(make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
		_ = command.Process.Signal(syscall.SIGTERM)
		if err := command.Wait(); command.ProcessState.ExitCode() != run.Cancelled.ExitCode() {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
