package fspath

import "os"

// StampOf follows links.
func StampOf(path string) Stamp {
	info, err := os.Stat(path)
	if err != nil {
		return Stamp{Path: path}
	}
	return Stamp{Path: path, Size: info.Size(), Changed: info.ModTime().UnixNano()}
}
