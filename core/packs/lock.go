package packs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/schemas/run"
)

// LockName is the file beside ael.cue that pins a project's packs.
const LockName = "ael.lock"

// Format is the version of the lock file, the store and the catalog.
const Format = 1

// A Lock is the content of a lock file.
type Lock struct {
	Format int               `json:"format"`
	Packs  map[string]Locked `json:"packs"`
}

// Locked pins one pack. Each build of ael signs its own bundled packs, so
// those have a version alone.
type Locked struct {
	Version string `json:"version"`
	Bundled bool   `json:"bundled,omitzero"`
	// Range bounds what "ael pack update" may move to.
	Range string `json:"range,omitempty"`
	// Digest is that of the index, which covers every platform.
	Digest string `json:"digest,omitempty"`
	Signer string `json:"signer,omitempty"`
}

// LockPath is where a project's lock file is, if it has one.
func LockPath(projectDir string) string { return filepath.Join(projectDir, LockName) }

const repairLock = "restore " + LockName + " from version control, or delete it and add the packs again"

// ReadLock reads a project's lock file. With no file, it pins nothing.
func ReadLock(projectDir string) (*Lock, error) {
	lock := &Lock{Format: Format, Packs: map[string]Locked{}}
	data, err := ReadText(LockPath(projectDir))
	if errors.Is(err, fs.ErrNotExist) {
		return lock, nil
	}
	if err != nil {
		return nil, run.Problemf("", "%v", err).At(LockName).Hintf(repairLock)
	}
	if at := bytes.Index(data, []byte("\n<<<<<<< ")); at >= 0 {
		return nil, run.Problemf("", "it has a merge conflict").At(position(LockName, data, int64(at+1))).
			Hintf("keep one entry for each pack, then run: ael pack install")
	}
	if err := decodeStored(LockName, data, lock, &lock.Format); err != nil {
		return nil, hinted(err, repairLock)
	}
	if lock.Packs == nil {
		lock.Packs = map[string]Locked{}
	}
	for name, locked := range lock.Packs {
		if !locked.complete() {
			return nil, run.Problemf("", `the entry for %q needs a version, and either "bundled" or a digest and a signer, each "sha256:" and 64 hex digits`, name).
				At(LockName).Hintf(repairLock)
		}
	}
	return lock, nil
}

func (l Locked) complete() bool {
	if l.Bundled {
		return l.Version != "" && l.Digest == "" && l.Signer == ""
	}
	return l.Version != "" && isDigest(l.Digest) && isDigest(l.Signer)
}

func isDigest(text string) bool {
	digits, found := strings.CutPrefix(text, "sha256:")
	return found && len(digits) == 64 && strings.Trim(digits, "0123456789abcdef") == ""
}

// Write replaces the project's lock file.
func (l *Lock) Write(projectDir string) error {
	return WriteJSON(LockPath(projectDir), l)
}

// WriteJSON replaces a file with JSON that reads and compares well.
func WriteJSON(path string, value any) error {
	data, err := json.Marshal(value, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return home.Replace(path, append(data, '\n'), 0o644)
}

// maxText is far above any lock file, key or pack.json.
const maxText = 4 << 20

// ReadText reads a small file that a person may have saved, as UTF-8.
func ReadText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(home.Text(file), maxText+1))
	if len(data) > maxText {
		return nil, &fs.PathError{Op: "read", Path: path, Err: fmt.Errorf("it is past the limit of %d MiB", maxText>>20)}
	}
	return data, err
}

// decodeStored decodes a file whose "format" field lands in format. That field
// is judged first, since a newer format need not fit our types.
func decodeStored(name string, data []byte, into any, format *int) error {
	*format = 0
	problem := DecodeJSON(name, data, into)
	if problem != nil {
		var only struct {
			Format int `json:"format"`
		}
		_ = json.Unmarshal(data, &only) // If this fails too, the first problem says why.
		*format = only.Format
	}
	switch {
	case *format > Format:
		return run.Problemf("", "it has format %d, and this ael reads only format %d", *format, Format).At(name).Hintf("upgrade ael")
	case problem != nil:
		return problem
	case *format != Format:
		return run.Problemf("", `it lacks "format": %d`, Format).At(name)
	}
	return nil
}

// DecodeJSON decodes a file strictly, and says where in it a fault is.
func DecodeJSON(name string, data []byte, into any) error {
	err := json.Unmarshal(data, into, json.RejectUnknownMembers(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return run.Problemf("", "it is not valid JSON: %v", syntax.Err).At(position(name, data, syntax.ByteOffset))
	}
	if meaning, ok := errors.AsType[*json.SemanticError](err); ok {
		cause := "the value of %q has the wrong type"
		if errors.Is(err, json.ErrUnknownName) {
			cause = "there is no field %q"
		}
		return run.Problemf("", cause, meaning.JSONPointer.LastToken()).At(position(name, data, meaning.ByteOffset))
	}
	return err
}

func position(name string, data []byte, offset int64) string {
	before := data[:min(int(offset), len(data))]
	return fmt.Sprintf("%s:%d:%d", name, bytes.Count(before, []byte("\n"))+1, len(before)-bytes.LastIndexByte(before, '\n'))
}

func hinted(err error, hint string) *run.Problem {
	problem := run.AsProblem(err, "")
	if problem.Hint == "" {
		problem.Hint = hint
	}
	return problem
}
