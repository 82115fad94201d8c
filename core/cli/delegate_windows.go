package cli

import (
	"os"
	"os/exec"
)

// Windows cannot replace a process, so this one waits and passes the exit code on.
func replaceProcess(path string, args []string) error {
	helper := exec.Command(path, args...)
	helper.Stdin, helper.Stdout, helper.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := helper.Run()
	if helper.ProcessState != nil {
		os.Exit(helper.ProcessState.ExitCode())
	}
	return err
}
