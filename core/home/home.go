// Package home knows where ael keeps things: the installation, which can be
// moved, and the user's own store, caches and records.
package home

import (
	"os"
	"path/filepath"
	"runtime"
	"sync"
)

// Data holds installed packs and what the user has chosen to trust.
func Data() string { return userFolder("XDG_DATA_HOME", ".local/share", "data") }

// Cache holds what can be made again: compiled projects and plans.
func Cache() string { return userFolder("XDG_CACHE_HOME", ".cache", "cache") }

// State holds run records.
func State() string { return userFolder("XDG_STATE_HOME", ".local/state", "state") }

// Folders are all that ael keeps for this user. No program may touch them.
func Folders() []string {
	if root := explicitRoot(); root != "" {
		return []string{root}
	}
	return []string{Data(), Cache(), State()}
}

func explicitRoot() string {
	root := os.Getenv("AEL_HOME")
	if root == "" {
		return ""
	}
	if absolute, err := filepath.Abs(root); err == nil {
		return absolute
	}
	return root
}

func userFolder(xdgVariable, belowHome, belowRoot string) string {
	if root := explicitRoot(); root != "" {
		return filepath.Join(root, belowRoot)
	}
	if base := os.Getenv(xdgVariable); filepath.IsAbs(base) {
		return filepath.Join(base, "ael")
	}
	return filepath.Join(User(), belowHome, "ael")
}

// Prefix is the installation's folder, two levels above bin/ael and three
// above the helpers in libexec/ael.
var Prefix = sync.OnceValue(func() string {
	// With no path the helpers are not found, and that error names the place.
	self, _ := os.Executable()
	if resolved, err := filepath.EvalSymlinks(self); err == nil {
		self = resolved
	}
	prefix := filepath.Dir(filepath.Dir(self))
	if filepath.Base(prefix) == "libexec" {
		return filepath.Dir(prefix)
	}
	return prefix
})

// Helper is the path of one of ael's other programs, such as "ael-box".
func Helper(name string) string {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(Prefix(), "libexec", "ael", name)
}

// Share holds the bundled registry, its public key and the SDK's source.
func Share() string { return filepath.Join(Prefix(), "share", "ael") }
