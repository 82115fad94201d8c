// Package author is for those who write packs: it starts one, tests it, makes
// keys, and publishes.
package author

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/sdk"
)

const optionsFile = "options.cue"

// kinds are those that ael has a use for.
var kinds = []string{"runtime", "channel", "model", "tools", "remote"}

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
	if problem := checkUsable(manifest); problem != nil {
		return manifest, problem.At(path)
	}
	if manifest.Version != "" || manifest.Options != "" {
		return manifest, run.Problemf("", `"version" and "options" do not belong here`).At(path).
			Hintf("give the version to ael pack publish, and write the options in options.cue")
	}
	options, err := packs.ReadText(filepath.Join(dir, optionsFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return manifest, err
	}
	manifest.Options = string(options)
	if err != nil && manifest.Kind == "runtime" {
		manifest.Options = usualOptions
	}
	return manifest, nil
}

// checkUsable keeps a version from being spent on a pack that this ael could not use.
func checkUsable(manifest pack.Manifest) *run.Problem {
	oneOf := "write one of " + strings.Join(kinds, ", ")
	switch {
	case manifest.Kind == "":
		return run.Problemf("", `it needs a "kind"`).Hintf("%s", oneOf)
	case !slices.Contains(kinds, manifest.Kind):
		return run.Problemf("", "%.50q is not a kind of pack", manifest.Kind).Hintf("%s", oneOf)
	case manifest.Protocol == 0:
		return run.Problemf("", `it needs a "protocol"`).Hintf(`add "protocol": %d`, sdk.Protocol)
	case manifest.Protocol != sdk.Protocol:
		return run.Problemf("", `its "protocol" is %d, and this ael speaks protocol %d`, manifest.Protocol, sdk.Protocol).
			Hintf(`write "protocol": %d, or use the ael that the pack was made for`, sdk.Protocol)
	}
	return nil
}

// readSource is [ReadManifest], and has ael-cue check the options too.
func readSource(ctx context.Context, dir string) (pack.Manifest, error) {
	manifest, err := ReadManifest(dir)
	if err != nil || manifest.Options == "" || manifest.Options == usualOptions {
		return manifest, err
	}
	return manifest, project.CheckOptions(ctx, filepath.Join(dir, optionsFile))
}
