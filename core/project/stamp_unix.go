//go:build unix

package project

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// stamp changes when a file too large to read each time is replaced. Package
// managers keep or fix modification times, but none can choose the change time.
func stamp(path string) string {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return ""
	}
	return fmt.Sprint(stat.Ino, stat.Size, stat.Ctim.Nano())
}
