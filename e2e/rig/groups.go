package rig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// OwnGroups makes control groups beneath this process's own, so that what is left in them is the test's.
func OwnGroups(t testing.TB) (groups []string) {
	membership, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(membership)) {
		parts := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if os.Geteuid() == 0 && (parts[1] == "memory" || parts[1] == "pids" || strings.Contains(parts[1], "cpuacct")) {
			group, err := os.MkdirTemp(filepath.Join("/sys/fs/cgroup", parts[1], parts[2]), "test-")
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { Eventually(t, group+" is empty", func() bool { return os.Remove(group) == nil }) })
			groups = append(groups, group)
		}
	}
	if len(groups) != 3 {
		Lacking(t, "root and version 1 control groups", "run make test as root on such a host")
	}
	return groups
}
