// Package packs finds the installed pack that a project's lock file pins.
//
// It is on the path of every call, so it reads a few small files and no more.
// Signatures are verified by the install package, in the ael-pack helper, and a
// program's bytes by whoever launches it.
package packs

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/sign/keyid"
)

// Find returns the pack that the project's lock file pins under a name.
// A bundled one is installed if need be.
func Find(ctx context.Context, p *project.Project, name string) (*Installed, error) {
	lock, err := ReadLock(p.Dir)
	if err != nil {
		return nil, err
	}
	locked, found := lock.Packs[name]
	if !found && p.Drafting {
		return Bundled(ctx, name)
	}
	if !found {
		return nil, notLocked(p, name)
	}
	pin, err := Resolve(p.Registries, name, locked)
	if err != nil {
		return nil, err
	}
	if locked.Bundled {
		return installOnFirstUse(ctx, pin)
	}
	installed, err := pin.Installed()
	if errors.Is(err, fs.ErrNotExist) {
		installCarried(ctx, p.Dir)
		installed, err = pin.Installed()
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, pin.NotInstalled()
	}
	return installed, err
}

// Bundled returns a pack that came with ael, and installs it if need be.
// It is for ael's own use of a pack, which needs no entry in a lock file.
func Bundled(ctx context.Context, name string) (*Installed, error) {
	entry, err := FindBundled(name)
	if err != nil {
		return nil, err
	}
	return installOnFirstUse(ctx, entry.Pin)
}

// NotAdded is the problem of a pack that the lock file does not list.
func NotAdded(name string) *run.Problem {
	return run.Problemf(run.Unavailable, "the pack %s has not been added to this project", name).Hintf("run: ael pack add %s", name)
}

// notLocked tells a pack that could be added from a slip in a bundled one's name.
func notLocked(p *project.Project, name string) *run.Problem {
	if _, declared := p.Registries[RegistryOf(name)]; !declared {
		catalog, _ := Catalog() // Adding the pack says what is wrong with a catalog.
		if nearest := nearestIn(catalog, name); nearest != "" && nearest != name {
			return notBundled(name, catalog)
		}
	}
	return NotAdded(name)
}

// RegistryOf is the first part of a pack's name, which picks its registry.
func RegistryOf(name string) string {
	first, _, _ := strings.Cut(name, "/")
	return first
}

// Resolve turns a lock file's entry into the exact release that it stands for,
// provided that the project, as it is now, trusts where that came from.
func Resolve(registries map[string]project.Registry, name string, locked Locked) (Pin, error) {
	registry, declared := registries[RegistryOf(name)]
	switch {
	case locked.Bundled && declared:
		return Pin{}, run.Problemf(run.Unavailable, "%s pins the bundled %s, but the project declares a registry for it", LockName, name).
			At(registry.Position).Hintf("run: ael pack add %s", name)
	case locked.Bundled:
		return resolveBundled(name, locked.Version)
	case !declared:
		return Pin{}, run.Problemf(run.Unavailable, "%s pins %s from the registry %q, which the project does not declare", LockName, name, RegistryOf(name)).
			Hintf("declare it under registries in ael.cue, then run: ael pack add %s", name)
	}
	keys, err := ReadKeys(registry)
	if err != nil {
		return Pin{}, err
	}
	if !slices.ContainsFunc(keys, func(key KeyFile) bool { return key.ID == locked.Signer }) {
		return Pin{}, run.Problemf(run.Unavailable, "%s pins %s as signed by another key, %s, which the project does not trust", LockName, name, keyid.Short(locked.Signer)).
			At(registry.Position).Hintf("to look for a signature by a trusted key, run: ael pack add %s", name)
	}
	return Pin{Name: name, Version: locked.Version, Index: locked.Digest, Signer: locked.Signer}, nil
}

func resolveBundled(name, version string) (Pin, error) {
	entry, err := FindBundled(name)
	if err != nil {
		return Pin{}, err
	}
	if entry.Version != version {
		return Pin{}, run.Problemf(run.Unavailable, "%s pins %s %s, but this ael comes with %s", LockName, name, version, entry.Version).
			Hintf("run: ael pack update %s", name)
	}
	return entry.Pin, nil
}

// InstallBundledCommand is the hidden subcommand of "ael pack" that installs
// one bundled pack. If it cannot, it prints the problem as JSON.
const InstallBundledCommand = "install-bundled"

func installOnFirstUse(ctx context.Context, pin Pin) (*Installed, error) {
	installed, err := pin.Installed()
	if !errors.Is(err, fs.ErrNotExist) {
		return installed, err
	}
	output, err := exec.CommandContext(ctx, home.Helper("ael-pack"), "pack", InstallBundledCommand, pin.Name).CombinedOutput()
	if err == nil {
		return pin.Installed()
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	problem := &run.Problem{Outcome: run.Unavailable}
	if json.Unmarshal(output, problem) != nil {
		problem = run.Problemf(run.Unavailable, "cannot install %s: %v %s", pin.Name, err, bytes.TrimSpace(output)).Hintf(Reinstall)
	}
	return nil, problem
}

// Options returns the CUE schema of the fields that a pack adds to a
// declaration. A bundled pack is found even before it is added. The answer
// holds until one of the consulted files changes, appears or goes.
func Options(projectDir, name string) (schema string, found bool, consulted []string, err error) {
	consulted = []string{LockPath(projectDir)}
	lock, err := ReadLock(projectDir)
	if err != nil {
		return "", false, consulted, err
	}
	if locked, listed := lock.Packs[name]; listed && !locked.Bundled {
		pin := Pin{Name: name, Version: locked.Version, Index: locked.Digest, Signer: locked.Signer}
		consulted = append(consulted, pin.RecordPath())
		// What is wrong with a record is for Find to say, when the pack is used.
		if record, err := pin.record(); err == nil {
			return record.Options, true, consulted, nil
		}
		return "", false, consulted, nil
	}
	consulted = append(consulted, Bundle(home.Share()).Catalog())
	catalog, err := Catalog()
	if at := slices.IndexFunc(catalog, func(entry Entry) bool { return entry.Name == name }); at >= 0 {
		return catalog[at].Options, true, consulted, nil
	}
	return "", false, consulted, err
}

// A KeyFile is a public key that a project trusts.
type KeyFile struct {
	Path, ID string
	PEM      []byte
}

// ReadKeys reads the keys that a registry's packs must be signed with.
func ReadKeys(registry project.Registry) ([]KeyFile, error) {
	var keys []KeyFile
	for _, path := range registry.Keys {
		key := KeyFile{Path: path}
		var err error
		if key.PEM, err = ReadText(path); err == nil {
			key.ID, err = keyid.Of(key.PEM)
		}
		if err != nil {
			return nil, BadKey(path, err).At(registry.Position)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// BadKey is the problem of a public key file that cannot be used.
func BadKey(path string, cause error) *run.Problem {
	if inner, ok := errors.AsType[*os.PathError](cause); ok {
		cause = inner.Err
	}
	return run.Problemf("", "cannot use the key %s: %v", path, cause).
		Hintf("name the publisher's .pub file, as ael pack keygen or cosign generate-key-pair wrote it")
}
