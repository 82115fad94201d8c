package box

import (
	"os"
	"os/exec"
)

func ownGroup(*exec.Cmd) {}

// Windows has no way to ask.
func stopGroup(process *os.Process, _ bool) { _ = process.Kill() }

func signalOf(*os.ProcessState) string { return "" }
