// Package trust remembers the projects that their user lets run unconfined on
// a host that cannot confine them.
package trust

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/home"
)

// Unconfined reports whether the project in that folder is trusted so.
func Unconfined(projectDir string) bool {
	list, _ := os.ReadFile(filepath.Join(home.Data(), "trusted"))
	return slices.Contains(strings.Split(string(list), "\n"), projectDir)
}
