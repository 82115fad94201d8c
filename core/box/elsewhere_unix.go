//go:build unix && !(linux && (amd64 || arm64))

package box

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

func ownGroup(command *exec.Cmd) { command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

func stopGroup(leader *os.Process, force bool) {
	if force {
		_ = unix.Kill(-leader.Pid, unix.SIGKILL)
		return
	}
	_ = unix.Kill(-leader.Pid, unix.SIGTERM)
	_ = unix.Kill(-leader.Pid, unix.SIGCONT)
}

func signalOf(state *os.ProcessState) string {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return unix.SignalName(status.Signal())
	}
	return ""
}
