package project

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ael-lang/ael/schemas/run"
)

// The files in a project's folder that ael itself reads.
const (
	FileName = "ael.cue"
	LockName = "ael.lock"
)

// BuildMarker is a file that only a folder written by "ael build" has.
const BuildMarker = "share/ael/built"

// BuildDeployment is the file that names the deployment which such a folder was built with.
const BuildDeployment = "share/ael/deployment"

// BuiltWith is that name, or is empty.
func BuiltWith(dir string) string {
	name, _ := os.ReadFile(filepath.Join(dir, BuildDeployment))
	return strings.TrimSpace(string(name))
}

// CertificateHint says how to come by TLS files that the project names and lacks.
// New ones are no use to a build, since its peers would not know their authority.
func (p *Project) CertificateHint() string {
	if _, err := os.Stat(filepath.Join(p.Dir, BuildMarker)); err == nil {
		return "a build leaves certificate files out: copy those that tls names from the project that it was built from"
	}
	return "name PEM files under tls; ael certs makes such files"
}

// Find returns the project's folder, with no links in it: dirFlag if that is
// given, or else the nearest folder with an ael.cue from the working directory upward.
func Find(dirFlag string) (dir string, err error) {
	start, err := Folder(dirFlag)
	if err != nil {
		return "", err
	}
	for dir = start; ; dir = filepath.Dir(dir) {
		// An ael.cue that cannot be read is still this project's, and not to be passed over.
		if _, err := os.Lstat(filepath.Join(dir, FileName)); !errors.Is(err, fs.ErrNotExist) {
			return dir, nil
		}
		if dirFlag != "" {
			return "", run.Problemf("", "there is no %s in %s", FileName, start).Hintf("start a project there with ael init")
		}
		if dir == filepath.Dir(dir) {
			return "", run.Problemf("", "there is no %s in %s or any folder above it", FileName, start).
				Hintf("start a project with ael init, or name one with ael -C DIR")
		}
	}
}

// Folder is the folder that -C names, or else the working directory, with no links in it.
func Folder(dirFlag string) (string, error) {
	dir, err := filepath.Abs(dirFlag)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", run.Problemf("", "cannot use that folder: %v", err).Hintf("name a folder that exists with ael -C DIR")
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", run.Problemf("", "%s is not a folder", dir).Hintf("give -C the folder that holds %s", FileName)
	}
	return dir, nil
}
