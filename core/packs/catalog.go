package packs

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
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
	if at := slices.IndexFunc(catalog, func(entry Entry) bool { return entry.Name == name }); at >= 0 {
		return catalog[at], nil
	}
	return Entry{}, notBundled(name, catalog)
}

func notBundled(name string, catalog []Entry) *run.Problem {
	problem := run.Problemf(run.Unavailable, "this ael comes with no pack %s", name)
	if len(catalog) == 0 {
		return problem.Hintf("it was built with no packs at all: " + Reinstall)
	}
	if nearest := nearestIn(catalog, name); nearest != "" {
		return problem.Hintf("did you mean %q?", nearest)
	}
	return problem.Hintf("it comes with %s", strings.Join(namesIn(catalog), ", "))
}

// nearestIn compares last parts, since a shared first part would make any two names near.
func nearestIn(catalog []Entry, name string) string {
	names := namesIn(catalog)
	if slices.Contains(names, name) {
		return name
	}
	var parts []string
	for _, each := range names {
		parts = append(parts, path.Base(each))
	}
	at := slices.Index(parts, shape.Nearest(path.Base(name), parts))
	if at < 0 || strings.Contains(name, "/") && shape.Nearest(RegistryOf(name), []string{RegistryOf(names[at])}) == "" {
		return ""
	}
	return names[at]
}

func namesIn(catalog []Entry) (names []string) {
	for _, entry := range catalog {
		names = append(names, entry.Name)
	}
	return names
}
