//go:build !linux

package launch

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// privateCopy copies the program to a new folder that is the user's alone.
func privateCopy(original *os.File) (*verified, error) {
	folder, err := os.MkdirTemp("", "ael-pack")
	if err != nil {
		return nil, err
	}
	program := &verified{path: filepath.Join(folder, filepath.Base(original.Name()))}
	file, err := os.OpenFile(program.path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o500)
	if err == nil {
		_, err = io.Copy(file, original)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		program.close()
		return nil, err
	}
	return program, nil
}

// The pack itself ignores Ctrl-C, and the SDK ends it when its parent is gone.
func (*verified) prepare(*exec.Cmd) {}

func (v *verified) close() { os.RemoveAll(filepath.Dir(v.path)) }
