// Package author is for those who write packs: it starts one, tests it, makes
// keys, and publishes.
package author

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/schemas/run"
)

// usualOptions are the fields of a runtime pack that has no options.cue.
const usualOptions = `program!: string
runtime!: {
	version!: string
	path?:    string
	flags?: [...string]
}
`

// ReadManifest reads pack.json and options.cue from a pack's source folder.
func ReadManifest(dir string) (pack.Manifest, error) {
	var manifest pack.Manifest
	path := filepath.Join(dir, "pack.json")
	data, err := packs.ReadText(path)
	if err != nil {
		return manifest, run.Problemf("", "%s is not a pack's folder: %v", dir, err).Hintf("start one with: ael pack new REGISTRY/NAME --dir FOLDER")
	}
	const form = `write it as {"name": "acme/ruby", "kind": "runtime", "description": "...", "protocol": 1}`
	if err := packs.DecodeJSON(path, data, &manifest); err != nil {
		return manifest, run.AsProblem(err, "").Hintf(form)
	}
	if err := pack.CheckName(manifest.Name); err != nil {
		return manifest, run.AsProblem(err, "").At(path)
	}
	if manifest.Kind == "" || strings.Trim(manifest.Kind, "abcdefghijklmnopqrstuvwxyz") != "" || manifest.Protocol < 1 {
		return manifest, run.Problemf("", `it needs a "kind", which is one word in lower case, and a "protocol"`).At(path).Hintf(form)
	}
	if manifest.Version != "" || manifest.Options != "" {
		return manifest, run.Problemf("", `"version" and "options" do not belong here`).At(path).
			Hintf("give the version to ael pack publish, and write the options in options.cue")
	}
	options, err := packs.ReadText(filepath.Join(dir, "options.cue"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return manifest, err
	}
	manifest.Options = string(options)
	if err != nil && manifest.Kind == "runtime" {
		manifest.Options = usualOptions
	}
	return manifest, nil
}
