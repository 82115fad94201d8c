//go:build linux && (amd64 || arm64)

// Command ael-box is the process inside a box. Only ael starts it.
package main

import (
	"os"
	"runtime"

	"github.com/ael-lang/ael/core/box/inside"
)

// The first thread must stay unconfined, and a launcher must execute from it.
func init() { runtime.LockOSThread() }

func main() {
	if err := inside.Serve(); err != nil {
		_, _ = os.Stderr.WriteString("ael-box is started by ael, not by hand: " + err.Error() + "\n")
		os.Exit(1)
	}
}
