//go:build !linux

package wire

// RelaxTimers has a use only on Linux.
func RelaxTimers() (restore func()) { return func() {} }
