package toolchain

import "slices"

// EnvironmentSuffix ends the name of the file in which a virtual environment names its installation.
const EnvironmentSuffix = "venv.cfg"

// Fills reports whether a folder's name is that of one which tools fill.
// Those are large, and hold nothing of the user's own.
func Fills(name string) bool {
	return slices.Contains([]string{"node_modules", "site-packages", "dist-packages", "__pycache__"}, name)
}
