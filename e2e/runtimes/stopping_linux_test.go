package runtimes

import (
	"bytes"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

// running reports whether any process has the text in its command line.
func running(text string) bool {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if data, _ := os.ReadFile(file); bytes.Contains(data, []byte(text)) {
			return true
		}
	}
	return false
}

func TestNothingOutlivesACallThatIsStoppedWhilePlanning(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			p := rig.New(t, map[string]string{
				"ael.cue": `calls: a: {pack: "execution/python", program: "a.py", runtime: {path: "./slow", version: "3"}}`,
				"a.py":    "",
				"slow":    "#!/bin/sh\nsleep 600\n",
			}, "execution/python")
			// The folder of the pack's socket is made here, and removed once the pack has ended.
			temp, err := os.MkdirTemp("/tmp", "sockets")
			if err != nil {
				t.Fatal(err)
			}
			defer os.RemoveAll(temp)
			p.Env = []string{"TMPDIR=" + temp}
			probe := filepath.Join(p.Dir, "slow")
			call := p.Command("call", "a")
			call.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			if err := call.Start(); err != nil {
				t.Fatal(err)
			}
			rig.Eventually(t, "the probe runs", func() bool { return running(probe) })

			if signal == syscall.SIGINT { // Ctrl-C goes to the whole group.
				must(t, syscall.Kill(-call.Process.Pid, signal))
			} else {
				must(t, call.Process.Kill())
			}
			_ = call.Wait() // It was stopped.

			if code := call.ProcessState.ExitCode(); signal == syscall.SIGINT && code != run.Cancelled.ExitCode() {
				t.Errorf("it exited with %d", code)
			}
			rig.Eventually(t, "the pack and the probe are gone", func() bool {
				left, _ := filepath.Glob(temp + "/plugin*")
				return len(left) == 0 && !running(probe)
			})
		})
	}
}
