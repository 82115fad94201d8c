//go:build !linux

package cli

// abandonIfStuck has no way to end a blocked write here.
func abandonIfStuck(int, func()) {}
