package packs

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/ael-lang/ael/core/home"
)

// CarriedFolder is where a folder made by "ael build" has the packs of declared
// registries. They are verified against the project's keys like any others.
const CarriedFolder = "share/ael/carried"

// Carried is that folder in a project, or is empty if there is none.
func Carried(projectDir string) string {
	dir := filepath.Join(projectDir, CarriedFolder)
	if _, err := os.Stat(dir); err != nil {
		return ""
	}
	return dir
}

// installCarried acts only for the folder's own ael, whose user has chosen to run what is in it.
func installCarried(ctx context.Context, projectDir string) {
	if projectDir == home.Prefix() && Carried(projectDir) != "" {
		// If this fails the pack is still missing, and the hint for that is this same command.
		_ = exec.CommandContext(ctx, home.Helper("ael-pack"), "-C", projectDir, "pack", "install").Run()
	}
}
