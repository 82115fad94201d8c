package standalone

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/lang/foreign"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

type writer struct {
	project *project.Project
	to      string
	// skipped are never copied: secrets, ael's own store, and the folder itself.
	skipped []string
	outside []string
	// emptied hold what nodes wrote. Only what the project names inside one is copied.
	emptied []string
}

// place is where a path of the project goes, or is empty for one outside it.
func (w *writer) place(path string) string {
	relative, err := filepath.Rel(w.project.Dir, path)
	if err != nil || !filepath.IsLocal(relative) {
		w.outside = append(w.outside, path)
		return ""
	}
	return filepath.Join(w.to, relative)
}

func (w *writer) fromProject(path string) error {
	to := w.place(path)
	if _, err := os.Stat(path); to == "" || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// What is named by way of a link is copied as what it leads to.
	from, skipped := fspath.Resolve(path), slices.Clone(w.skipped)
	for _, folder := range w.emptied {
		if folder = fspath.Resolve(folder); fspath.Within(folder, from) {
			skipped = append(skipped, folder)
		}
	}
	return copyTree(from, to, skipped)
}

// emptyFolder makes a folder that a program writes to, without what it has written.
func (w *writer) emptyFolder(path string) error {
	to := w.place(path)
	if info, err := os.Stat(path); to == "" || err != nil {
		return nil
	} else if !info.IsDir() {
		return w.fromProject(path)
	}
	return os.MkdirAll(to, 0o777)
}

// copyTree keeps links as links, and leaves alone what is there already.
func copyTree(from, to string, skipped []string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if fspath.WithinAny(path, skipped) {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		target := to + path[len(from):]
		if entry.IsDir() {
			return os.MkdirAll(target, 0o777)
		}
		if _, err := os.Lstat(target); err == nil {
			return nil
		}
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		if link, err := os.Readlink(path); err == nil {
			return os.Symlink(link, target)
		}
		return copyFile(path, target, entry)
	})
}

func copyFile(from, to string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}

// An inventory has the time of each file that was written, so that later work in the folder shows.
type inventory struct {
	Format int                  `json:"format"`
	Files  map[string]time.Time `json:"files"`
	// Digests tell a file that was only copied from one that was changed.
	Digests map[string]string `json:"digests,omitempty"`
}

func inventoryOf(dir string) (inventory, error) {
	found := inventory{Format: 1, Files: map[string]time.Time{}}
	return found, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if path == foreign.Builds {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() || path == marker {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			found.Files[path] = info.ModTime()
		}
		return err
	})
}

func digestOf(path string) (string, error) {
	if link, err := os.Readlink(path); err == nil {
		return "link:" + link, nil
	}
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return "special", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

func (w *writer) seal() error {
	written, err := inventoryOf(w.to)
	if err != nil {
		return err
	}
	written.Digests = map[string]string{}
	for path := range written.Files {
		if written.Digests[path], err = digestOf(filepath.Join(w.to, path)); err != nil {
			return err
		}
	}
	data, err := json.Marshal(written, json.Deterministic(true))
	return errors.Join(err, os.WriteFile(filepath.Join(w.to, marker), data, 0o666))
}

// mayReplace allows an earlier build that nothing has been added to or changed in since.
func (w *writer) mayReplace(out string) error {
	if _, err := os.Lstat(out); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var written inventory
	if data, err := os.ReadFile(filepath.Join(out, marker)); err == nil && (json.Unmarshal(data, &written) != nil || written.Format != 1) {
		return run.Problemf("", "%s was built in a format that this ael does not know", out).Hintf("name another folder with -o, or remove this one")
	}
	there, err := inventoryOf(out)
	if err != nil {
		return run.Problemf("", "cannot use %s as the folder: %v", out, err).Hintf("name a new folder with -o")
	}
	for path, changed := range there.Files {
		why := "ael build did not write"
		if then, known := written.Files[path]; then.Equal(changed) {
			continue
		} else if known {
			if digest, err := digestOf(filepath.Join(out, path)); err == nil && digest == written.Digests[path] {
				continue
			}
			why = "has changed since ael build wrote it"
		}
		return run.Problemf("", "%s holds %s, which %s, and would be lost", out, path, why).
			Hintf("name another folder with -o, or remove this one")
	}
	return nil
}
