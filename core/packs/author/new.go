package author

import (
	"bytes"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/schemas/run"
)

//go:embed template
var templates embed.FS

// An SDK is the folder of source that an installation carries, and ael's version.
type SDK struct{ Dir, Version string }

// New writes a Go module that is a working pack into a folder that is new or empty.
func New(name, dir string, sdk SDK) error {
	if err := pack.CheckName(name); err != nil {
		return err
	}
	if entries, err := os.ReadDir(dir); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return run.Problemf("", "it exists, and is not an empty folder").At(dir).Hintf("name another with --dir")
	}
	module, err := os.ReadFile(filepath.Join(sdk.Dir, "go.mod"))
	if err != nil {
		return run.Problemf(run.Unavailable, "this installation lacks the SDK's source: %v", err).Hintf(packs.Reinstall + ", with make install")
	}
	sums, err := os.ReadFile(filepath.Join(sdk.Dir, "go.sum"))
	if err != nil {
		return err
	}
	if err := os.CopyFS(filepath.Join(dir, "sdk"), os.DirFS(sdk.Dir)); err != nil {
		return err
	}
	// The new module needs what the SDK needs, at the same versions.
	firstLine, requirements, _ := strings.Cut(string(module), "\n")
	return errors.Join(create(filepath.Join(dir, "go.sum"), sums, 0o644), render(dir, map[string]string{
		"Name": name, "Base": path.Base(name), "Version": sdk.Version,
		"SDK": strings.TrimPrefix(firstLine, "module "), "Requirements": requirements,
	}))
}

func render(dir string, values map[string]string) error {
	return fs.WalkDir(templates, "template", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := filepath.Join(dir, strings.TrimSuffix(strings.TrimPrefix(name, "template"), ".tmpl"))
		if entry.IsDir() {
			return os.MkdirAll(target, 0o755)
		}
		var text bytes.Buffer
		if err := template.Must(template.ParseFS(templates, name)).Execute(&text, values); err != nil {
			return err
		}
		return create(target, text.Bytes(), 0o644)
	})
}
