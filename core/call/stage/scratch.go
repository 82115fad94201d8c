package stage

import (
	"os"
	"path/filepath"
)

const scratchPrefix = "ael-files-"

// Scratch makes a private temporary folder, which a later run removes if this process is killed.
func Scratch() (folder string, remove func(), err error) {
	a, err := openAreaAmong(os.TempDir(), ".", scratchPrefix, 0o700)
	if err != nil {
		return "", nil, err
	}
	return filepath.Join(a.root.Name(), a.granted()), func() {
		a.remove()
		_ = a.root.Close()
	}, nil
}

// SweepScratch removes the folders of [Scratch] that no live process holds.
func SweepScratch() {
	if root, err := os.OpenRoot(os.TempDir()); err == nil {
		sweep(root, ".", scratchPrefix)
		_ = root.Close()
	}
}
