package project

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/home"
)

// setting is all that decides a compiled project, other than files' contents.
func (l loader) setting() string {
	return strings.Join([]string{fmt.Sprint(fspath.StampOf(l.helper)), home.User(), home.Data()}, "\x00")
}

// unchanged compares contents, since times and sizes can miss a quick edit.
func (p *Project) unchanged() bool {
	for path, fingerprint := range p.MadeFrom {
		if FingerprintFile(path) != fingerprint {
			return false
		}
	}
	return true
}

// Fingerprint stands for a file's contents in [Project.MadeFrom].
func Fingerprint(contents []byte) string {
	sum := sha256.Sum256(contents)
	return hex.EncodeToString(sum[:])
}

// mostHashed is past the limit of every source, so a file that is refused is not read here either.
const mostHashed = 16 << 20

// FingerprintFile stands for what is at a path now, which may be nothing.
func FingerprintFile(path string) string {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > mostHashed) {
		return fmt.Sprint(fspath.StampOf(path))
	}
	contents, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "absent"
	case err != nil:
		return "unreadable"
	}
	return Fingerprint(contents)
}

// An entry is a project's file in the cache: a seal, then the project as JSON.
// The seal covers the setting too, so one test finds both an entry that is
// damaged and one that another build of ael made.
type entry struct {
	path, setting string
}

func (l loader) entry(dir, setting string) entry {
	name := Fingerprint([]byte(l.helper + "\x00" + dir))
	return entry{path: filepath.Join(home.Cache(), "projects", name), setting: dir + "\x00" + setting}
}

func (e entry) seal(body []byte) []byte {
	hash := sha256.New()
	_, _ = io.WriteString(hash, e.setting)
	hash.Write(body)
	return hash.Sum(nil)
}

// read returns nil unless the entry is whole and was made in this setting.
func (e entry) read() *Project {
	data, err := os.ReadFile(e.path)
	if err != nil || len(data) < sha256.Size {
		return nil
	}
	seal, body := data[:sha256.Size], data[sha256.Size:]
	var p Project
	if !bytes.Equal(seal, e.seal(body)) || json.Unmarshal(body, &p) != nil {
		return nil
	}
	return &p
}

// write may fail: that costs the next load some time, and nothing else.
func (e entry) write(p *Project) {
	if body, err := json.Marshal(p); err == nil {
		_ = home.ReplaceCached(e.path, append(e.seal(body), body...))
	}
}
