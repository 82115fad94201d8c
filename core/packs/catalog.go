package packs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/schemas/run"
)

// Reinstall is the hint for a fault in ael's own files.
const Reinstall = "install ael again"

// A Bundle is a folder that holds a bundled registry, such as share/ael.
type Bundle string

// Registry is the OCI layout.
func (b Bundle) Registry() string { return filepath.Join(string(b), "registry") }

// Key is the public key that signed everything in the layout.
func (b Bundle) Key() string { return filepath.Join(string(b), "registry.pub") }

// Catalog is the file that sums the layout up, so that a call need not read it.
func (b Bundle) Catalog() string { return filepath.Join(string(b), "catalog.json") }

// A CatalogFile is the content of [Bundle.Catalog].
type CatalogFile struct {
	Format int `json:"format"`
	// Inputs identifies what the bundle was made from.
	Inputs string  `json:"inputs"`
	Packs  []Entry `json:"packs"`
}

// An Entry describes a bundled pack.
type Entry struct {
	Pin
	Kind        string `json:"kind"`
	Description string `json:"description,omitempty"`
	Options     string `json:"options,omitempty"`
}

// Read reads the catalog. A folder without one has no packs.
func (b Bundle) Read() (*CatalogFile, error) {
	var catalog CatalogFile
	data, err := os.ReadFile(b.Catalog())
	if err == nil {
		err = decodeStored(b.Catalog(), data, &catalog, &catalog.Format)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, run.AsProblem(err, run.Unavailable).Hintf(Reinstall)
	}
	return &catalog, nil
}

// Catalog lists the packs that came with ael, by name.
func Catalog() ([]Entry, error) {
	catalog, err := Bundle(home.Share()).Read()
	if err != nil {
		return nil, err
	}
	return catalog.Packs, nil
}

// FindBundled describes one of the packs that came with ael.
func FindBundled(name string) (Entry, error) {
	catalog, err := Catalog()
	if err != nil {
		return Entry{}, err
	}
	var names []string
	for _, entry := range catalog {
		if entry.Name == name {
			return entry, nil
		}
		names = append(names, entry.Name)
	}
	problem := run.Problemf(run.Unavailable, "this ael comes with no pack %s", name)
	if len(names) == 0 {
		return Entry{}, problem.Hintf("it was built with no packs at all: " + Reinstall)
	}
	return Entry{}, problem.Hintf("it comes with %s", strings.Join(names, ", "))
}
