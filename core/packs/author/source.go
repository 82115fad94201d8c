// Package author is for those who write packs: it starts one, tests it, makes
// keys, and publishes.
package author

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/term"

	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/sign"
)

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
	if manifest.Kind == "" || manifest.Protocol < 1 {
		return manifest, run.Problemf("", `it needs a "kind" and a "protocol"`).At(path).Hintf(form)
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
	return manifest, nil
}

// PasswordVariable holds the password of a private key, as it does for cosign.
const PasswordVariable = "COSIGN_PASSWORD"

// ReadSigner reads a private key file.
func ReadSigner(path string) (*sign.Signer, error) {
	data, err := packs.ReadText(path)
	if err != nil {
		return nil, run.Problemf("", "cannot read the private key: %v", err).Hintf("make one with: ael pack keygen NAME")
	}
	encrypted := false
	signer, err := sign.ParseSigner(data, func() ([]byte, error) {
		encrypted = true
		return password("Password for " + path)
	})
	switch {
	case err != nil && encrypted:
		return nil, run.Problemf("", "cannot decrypt the key: %v", err).At(path).Hintf("set $%s to its password", PasswordVariable)
	case err != nil:
		return nil, run.Problemf("", "it is not a private key: %v", err).At(path).Hintf("name the .key file that ael pack keygen wrote")
	}
	return signer, nil
}

// password comes from the environment or the terminal. With neither, it is empty.
func password(prompt string) ([]byte, error) {
	if text, set := os.LookupEnv(PasswordVariable); set || !term.IsTerminal(int(os.Stdin.Fd())) {
		return []byte(text), nil
	}
	fmt.Fprintf(os.Stderr, "%s: ", prompt)
	defer fmt.Fprintln(os.Stderr)
	return term.ReadPassword(int(os.Stdin.Fd()))
}
