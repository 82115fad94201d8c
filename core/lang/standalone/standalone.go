// Package standalone writes a folder that runs a project with no ael installed.
//
// The folder is the project and an installation in one: the sources, the code
// and data that they reach, bin/ael with its helpers, and only the packs in use.
// Runtimes and secrets stay the machine's own.
package standalone

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/chat"
	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/lang/node"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/packs/install"
	"github.com/ael-lang/ael/core/packs/plans"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/trust"
	"github.com/ael-lang/ael/registry/client"
	"github.com/ael-lang/ael/schemas/run"
)

// marker tells a folder that Write made, and may replace, from any other.
const marker = project.BuildMarker

// A Summary says what went into the folder.
type Summary struct {
	Packs []string
	// Outside are the paths that the project uses and does not hold. They must be there where it runs.
	Outside []string
	// Emptied are the folders that nodes write to, and Certificates the TLS files that the folder needs and lacks.
	Emptied, Certificates []string
}

// Write makes the folder out, whole or not at all.
func Write(ctx context.Context, nodes *node.Set, out string) (*Summary, error) {
	p := nodes.Project
	out, err := filepath.Abs(out)
	if err != nil {
		return nil, err
	}
	engine := call.NewEngine(p)
	defer engine.Close()
	if problems := nodes.Build(ctx, engine); len(problems) > 0 {
		return nil, project.Join(problems)
	}
	if err := os.MkdirAll(filepath.Dir(out), 0o777); err != nil {
		return nil, err
	}
	stage, err := os.MkdirTemp(filepath.Dir(out), "."+filepath.Base(out)+"-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(stage)
	w := &writer{project: p, to: stage, skipped: append(p.Private(), fspath.Resolve(out), fspath.Resolve(stage))}
	if err := w.mayReplace(out); err != nil {
		return nil, err
	}
	lock, calls, err := reached(ctx, nodes)
	if err != nil {
		return nil, err
	}
	err = errors.Join(w.projectFiles(ctx, nodes, calls), w.installation(), w.packs(ctx, lock), w.deployment(nodes.Deployment.Name), w.seal(), os.Chmod(stage, 0o755))
	certificates := w.missingCertificates(nodes)
	if err == nil {
		err = errors.Join(os.RemoveAll(out), os.Rename(stage, out))
	}
	return &Summary{
		Packs: slices.Sorted(maps.Keys(lock.Packs)), Outside: w.named(w.outside), Emptied: w.named(w.emptied), Certificates: w.named(certificates),
	}, err
}

// named gives each path once, as people know it.
func (w *writer) named(paths []string) (names []string) {
	for _, path := range paths {
		names = append(names, w.project.Relative(path))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (w *writer) missingCertificates(nodes *node.Set) (paths []string) {
	for _, peer := range slices.AppendSeq(nodes.Hosts(), maps.Values(w.project.Workers)) {
		paths = append(paths, peer.CA, peer.Certificate, peer.Key)
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		_, err := os.Stat(filepath.Join(w.to, w.project.Relative(path)))
		return err == nil
	})
}

// reached gives the calls that can be run from the folder, and the lock file for them.
// Those are the nodes' calls, and what channels serve if there is a channel or there are no nodes.
func reached(ctx context.Context, nodes *node.Set) (lock *packs.Lock, calls []*project.Call, err error) {
	p := nodes.Project
	if lock, err = packs.ReadLock(p.Dir); err != nil {
		return nil, nil, err
	}
	used := map[string]bool{}
	for name := range lock.Packs {
		installed, err := packs.Find(ctx, p, name)
		if err != nil {
			return nil, nil, err
		}
		if installed.Kind != "runtime" && installed.Kind != "model" {
			used[name] = true
		}
	}
	for _, c := range p.Calls {
		if len(nodes.Names()) == 0 || len(used) > 0 && slices.Contains(p.Expose, c.Name) {
			calls = append(calls, c)
		}
	}
	for _, n := range nodes.Nodes(nil) {
		calls = append(calls, n.Calls()...)
		for _, name := range n.Models() {
			used[p.Models[name].Pack] = true
		}
	}
	calls = slices.DeleteFunc(calls, func(c *project.Call) bool { return c.On != "" })
	for _, c := range calls {
		used[c.Pack] = true
	}
	var builtIn []string
	if slices.ContainsFunc(calls, func(c *project.Call) bool { return p.Servers[c.Name] == c }) {
		builtIn = append(builtIn, chat.ServerPack)
	}
	if len(nodes.NetworkEdges()) > 0 {
		builtIn = append(builtIn, call.RemotePack, node.HostPack)
	}
	for _, name := range builtIn {
		entry, err := packs.FindBundled(name)
		if err != nil {
			return nil, nil, err
		}
		if used[name] = true; lock.Packs[name].Version == "" {
			lock.Packs[name] = packs.Locked{Version: entry.Version, Bundled: true}
		}
	}
	maps.DeleteFunc(lock.Packs, func(name string, _ packs.Locked) bool { return !used[name] })
	return lock, calls, nil
}

func (w *writer) projectFiles(ctx context.Context, nodes *node.Set, calls []*project.Call) error {
	p := w.project
	paths := slices.Clone(nodes.Paths)
	for _, source := range p.Sources {
		paths = append(paths, source.Path)
	}
	for _, registry := range p.Registries {
		paths = append(paths, registry.Keys...)
	}
	for _, f := range nodes.Program.Functions {
		if dir := nodes.Foreign.Folder(f); dir != "" {
			paths = append(paths, dir)
		}
	}
	var faults []error
	for _, grant := range p.Grants {
		for _, folder := range grant.Folders {
			if !folder.Write {
				paths = append(paths, folder.Path)
			} else if faults = append(faults, w.emptyFolder(folder.Path)); fspath.Within(folder.Path, p.Dir) {
				w.emptied = append(w.emptied, folder.Path)
			}
		}
	}
	planner := plans.New(p)
	for _, c := range calls {
		plan, err := planner.Plan(ctx, c, plans.Options{Trusted: trust.Unconfined(p.Dir) || c.Permissions.Unconfined})
		if err != nil {
			return err
		}
		for _, path := range append([]string{plan.Path}, plan.Read...) {
			if fspath.Within(path, p.Dir) { // The rest is the runtime's.
				paths = append(paths, path)
			}
		}
		if filepath.IsAbs(c.Program) && !fspath.Within(c.Program, p.Dir) {
			w.outside = append(w.outside, c.Program)
		}
		paths = append(paths, c.Permissions.Read...)
		for _, dir := range append([]string{c.Dir}, c.Permissions.Write...) {
			faults = append(faults, w.emptyFolder(dir))
		}
		for _, rule := range c.Paths {
			if faults = append(faults, w.emptyFolder(rule.Under)); !rule.Write {
				paths = append(paths, rule.Under)
			}
		}
	}
	for _, path := range paths {
		faults = append(faults, w.fromProject(path))
	}
	return errors.Join(faults...)
}

func (w *writer) installation() error {
	var faults []error
	helpers := filepath.Dir(home.Helper("ael"))
	for _, path := range []string{filepath.Join(home.Prefix(), "bin", filepath.Base(home.Helper("ael"))), helpers, packs.Bundle(home.Share()).Key()} {
		relative, _ := filepath.Rel(home.Prefix(), path) // Each is below it.
		if _, err := os.Lstat(filepath.Join(w.to, relative)); err == nil {
			return run.Problemf("", "the project has its own %s, where the folder needs ael's", relative).Hintf("rename it")
		}
		faults = append(faults, copyTree(path, filepath.Join(w.to, relative), nil))
	}
	return errors.Join(faults...)
}

func (w *writer) deployment(name string) error {
	if name == "" {
		return nil
	}
	return os.WriteFile(filepath.Join(w.to, project.BuildDeployment), []byte(name+"\n"), 0o666)
}

// packs copies each pack with its signature, so that it is verified where it is installed, as anywhere.
func (w *writer) packs(ctx context.Context, lock *packs.Lock) error {
	bundle := packs.Bundle(filepath.Join(w.to, "share", "ael"))
	catalog, err := packs.Bundle(home.Share()).Read()
	if err != nil {
		return err
	}
	catalog.Packs = slices.DeleteFunc(catalog.Packs, func(entry packs.Entry) bool { return !lock.Packs[entry.Name].Bundled })
	from := &install.Project{Dir: w.project.Dir, Registries: w.project.Registries}
	for name, locked := range lock.Packs {
		dir := bundle.Registry()
		if !locked.Bundled {
			dir = filepath.Join(w.to, packs.CarriedFolder)
		}
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		to, err := client.OpenFolder(dir)
		if err == nil {
			err = from.Mirror(ctx, []string{name}, to, func(_, _ string) {})
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(packs.WriteJSON(bundle.Catalog(), catalog), lock.Write(w.to))
}
