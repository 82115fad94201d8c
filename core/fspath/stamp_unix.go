//go:build unix

package fspath

import "golang.org/x/sys/unix"

// StampOf follows links.
func StampOf(path string) Stamp {
	var info unix.Stat_t
	if unix.Stat(path, &info) != nil {
		return Stamp{Path: path}
	}
	return Stamp{Path: path, Device: uint64(info.Dev), File: info.Ino, Size: info.Size, Changed: info.Ctim.Nano()} //nolint:unconvert // Dev is narrower on macOS.
}
