package planning

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/packs/plans"
	"github.com/ael-lang/ael/schemas/toolchain"
)

// needs is what an executable must read in order to start, found from the way
// that software is installed on Unix and from no knowledge of any runtime.
type needs struct {
	read []string
	// roots are installations that hold nothing else, and managers those of version managers.
	roots, managers []string
	// sharedLibraries are the lib folders of other places, such as the home folder.
	sharedLibraries []string
	// sources are where an environment in the project has its editable installs from.
	sources []string
	seen    []string
}

func (p *planning) needsOf(executable string) *needs {
	n := &needs{}
	p.addExecutable(n, executable, p.direct())
	return n
}

// addCommands is for the programs that the declaration's own text runs by name.
func (p *planning) addCommands(n *needs, names []string) error {
	written := strings.Join(p.declaredTexts(), " ")
	for _, name := range names {
		if !bare(name) || !strings.Contains(written, name) {
			return p.outOfBounds("run", name)
		}
		if path, found := p.lookUp(name); found {
			p.addExecutable(n, path, true)
		}
	}
	return nil
}

// addExecutable follows an executable through its links and its "#!" line.
// What lies beside a program, unlike a runtime, is not all its own.
func (p *planning) addExecutable(n *needs, path string, program bool) {
	if slices.Contains(n.seen, path) {
		return
	}
	n.seen = append(n.seen, path)
	folder := fspath.Resolve(filepath.Dir(path))
	if len(n.seen) == 1 || !p.System(folder) {
		p.answer.Watch.Add(path)
	}
	if !p.System(folder) && !fspath.Within(folder, "/etc") {
		n.read = append(n.read, path)
		p.addInstallation(n, folder, program)
	}
	if target, err := os.Readlink(path); err == nil {
		if !filepath.IsAbs(target) {
			target = filepath.Join(folder, target)
		}
		p.addExecutable(n, target, program)
		return
	}
	if !program && !p.TooWide(folder) && !p.InProject(folder) {
		n.roots = append(n.roots, folder)
		p.addEnclosingLibraries(n, folder)
	}
	if interpreter, ok := p.locate(fspath.ShebangOf(path).Interpreter); ok {
		p.addExecutable(n, interpreter, false)
	}
}

// addInstallation grants what belongs with the executables in a folder.
func (p *planning) addInstallation(n *needs, folder string, program bool) {
	root := filepath.Dir(folder)
	switch name := filepath.Base(folder); {
	case name == "shims" && !p.TooWide(root) && !p.InProject(root):
		n.read, n.managers = append(n.read, root), append(n.managers, root)
		return
	case name != "bin" && name != "sbin" && name != "libexec":
		return
	}
	p.addBaseInstallations(n, root)
	if p.TooWide(root) {
		n.sharedLibraries = append(n.sharedLibraries, filepath.Join(root, "lib"))
		return
	}
	if !exists(filepath.Join(root, "lib")) && !exists(filepath.Join(root, "libexec")) {
		return
	}
	parts := []string{"lib", "lib64", "libexec", "share", "ssl"}
	if !program {
		n.roots, parts = append(n.roots, root), append(parts, "bin")
	}
	for _, part := range parts {
		if path := filepath.Join(root, part); exists(path) && fspath.Within(fspath.Resolve(path), root) {
			n.read = append(n.read, path)
		}
	}
}

// addEnclosingLibraries is for a runtime in PREFIX/lib/NAME, which links to what is in PREFIX/lib.
func (p *planning) addEnclosingLibraries(n *needs, folder string) {
	for _, above := range plans.Upward(folder) {
		prefix := filepath.Dir(above)
		if filepath.Base(above) == "lib" && !p.System(above) && !p.TooWide(prefix) && exists(filepath.Join(prefix, "bin")) {
			n.read = append(n.read, above)
			return
		}
	}
}

// addBaseInstallations reads the file in which a virtual environment names the
// installation that it was made from, as "home = /opt/runtime/bin".
func (p *planning) addBaseInstallations(n *needs, root string) {
	entries, _ := os.ReadDir(root) // A root that cannot be listed has no such file to offer.
	for _, entry := range entries {
		if !entry.Type().IsRegular() || !strings.HasSuffix(entry.Name(), toolchain.EnvironmentSuffix) {
			continue
		}
		path := filepath.Join(root, entry.Name())
		n.read = append(n.read, path)
		if p.direct() && p.InProject(filepath.Dir(root)) { // No probe is run that could name them.
			n.sources = append(n.sources, filepath.Dir(root))
		}
		for line := range strings.Lines(fspath.Head(path)) {
			key, value, _ := strings.Cut(line, "=")
			base := fspath.Resolve(strings.TrimSpace(value))
			if strings.TrimSpace(key) == "home" && filepath.IsAbs(base) && !p.System(base) && !slices.Contains(n.seen, base) {
				n.seen = append(n.seen, base)
				p.addInstallation(n, base, false)
			}
		}
	}
}
