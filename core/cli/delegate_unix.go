//go:build unix

package cli

import (
	"os"
	"syscall"
)

func replaceProcess(path string, args []string) error {
	return syscall.Exec(path, append([]string{path}, args...), os.Environ())
}
