// Package storage keeps an OCI registry's content in a folder.
//
// Whatever a method has acknowledged is on disk, and a manifest is accepted
// only when all that it names is there, so a crash loses nothing and shows
// nothing half made. A tag, once set, never changes.
//
//	format                                   the version of this layout
//	blobs/HEX                                blobs and manifests, by SHA-256
//	uploads/ID                               blobs on their way
//	repositories/NAME/tags/TAG               a descriptor; "+" stands for "/" in NAME
//	repositories/NAME/manifests/HEX          a descriptor
//	repositories/NAME/referrers/SUBJECT/HEX  a descriptor
package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"cuelabs.dev/go/oci/ociregistry"
	"github.com/gofrs/flock"
	"github.com/opencontainers/go-digest"

	"github.com/ael-lang/ael/registry/internal/durable"
	"github.com/ael-lang/ael/schemas/run"
)

const format = "1"

// A Storage is a registry's folder. It implements [ociregistry.Interface].
type Storage struct {
	// Funcs refuses what is not implemented here, which is deleting.
	*ociregistry.Funcs
	dir     string
	maxBlob int64
	// uploading holds the ids of the uploads that a request is writing to.
	uploading sync.Map
}

// Open prepares a folder that is new or empty, or checks one that is in use.
// No blob may be larger than maxBlob.
func Open(dir string, maxBlob int64) (*Storage, error) {
	s := &Storage{dir: dir, maxBlob: maxBlob, Funcs: &ociregistry.Funcs{NewError: func(context.Context, string, string) error {
		return fmt.Errorf("%w: nothing can be deleted from this registry", ociregistry.ErrUnsupported)
	}}}
	found, err := os.ReadFile(s.path("format"))
	if errors.Is(err, fs.ErrNotExist) {
		return s, s.create()
	}
	if version := strings.TrimSpace(string(found)); err == nil && version != format {
		return nil, run.Problemf("", "it has format %.20q, and this ael-registry reads only format %s", version, format).At(dir).Hintf("upgrade ael-registry")
	}
	return s, err
}

func (s *Storage) create() error {
	names, err := list(s.dir)
	if err != nil {
		return err
	}
	// Garbage collection deletes files, so someone else's folder must not be adopted.
	if slices.ContainsFunc(names, func(name string) bool { return name != "lost+found" && !strings.HasPrefix(name, ".") }) {
		return run.Problemf("", "it is neither empty nor a registry's folder").At(s.dir).
			Hintf("give --dir a new folder, and fill it with ael pack publish or ael pack mirror")
	}
	if err := durable.MakeFolder(s.dir); err != nil {
		return err
	}
	return durable.WriteFile(s.dir, s.path("format"), []byte(format+"\n"))
}

// Check fails if the folder has gone, as when its disk is unmounted.
func (s *Storage) Check() error {
	_, err := os.Stat(s.path("format"))
	return err
}

func (s *Storage) path(parts ...string) string {
	return filepath.Join(append([]string{s.dir}, parts...)...)
}

// inRepository takes names and tags as they come, since ociserver has checked their form.
func (s *Storage) inRepository(name string, parts ...string) string {
	return s.path(append([]string{"repositories", strings.ReplaceAll(name, "/", "+")}, parts...)...)
}

// fileName is harmless, and names no file, for a digest that is not a valid SHA-256.
func fileName(of digest.Digest) string {
	if of.Validate() != nil || of.Algorithm() != digest.SHA256 {
		return "invalid"
	}
	return of.Encoded()
}

func (s *Storage) blobPath(of digest.Digest) string { return s.path("blobs", fileName(of)) }

// exclusively keeps commits and garbage collection apart, across processes too.
func (s *Storage) exclusively(act func() error) error {
	lock := flock.New(s.path(".lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return act()
}

func (s *Storage) write(path string, data []byte) error {
	if err := durable.MakeFolder(s.path("uploads")); err != nil {
		return err
	}
	return durable.WriteFile(s.path("uploads"), path, data)
}

// list gives a folder's names in order. One that is not there has none.
func list(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, missingAs(nil, err)
}

func missingAs(missing, err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENAMETOOLONG) {
		return missing
	}
	return err
}

// MaxBlob is the size of the largest blob that is accepted.
func (s *Storage) MaxBlob() int64 { return s.maxBlob }
