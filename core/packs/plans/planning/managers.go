package planning

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/packs/plans"
)

// These belong to the version managers that serve many runtimes: asdf and mise.
var (
	commonVersionFiles = []string{".tool-versions", "mise.toml", ".mise.toml", "mise.local.toml"}
	commonHomeFiles    = []string{".asdfrc", ".config/mise/config.toml"}
	commonVariables    = []string{"ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR"}
)

func isShim(path string) bool { return filepath.Base(filepath.Dir(path)) == "shims" }

// checkProbe keeps a pack from having the user's secrets passed to its probe.
func (p *planning) checkProbe() error {
	for _, name := range p.probe.GetVariables() {
		if !slices.Contains([]string{"VERSION", "ROOT", "HOME", "DIR"}, name[strings.LastIndex(name, "_")+1:]) {
			return p.outOfBounds("read the variable", name)
		}
	}
	for _, name := range p.probe.GetVersionFiles() {
		if !bare(name) || !strings.Contains(name, "version") && !slices.Contains([]string{".nvmrc", "package.json", "global.json"}, name) {
			return p.outOfBounds("read", name)
		}
	}
	if command := p.probe.GetCommand(); command == "" || !bare(command) && !p.isDeclared(command) && !p.System(filepath.Clean(command)) {
		return p.outOfBounds("run", command)
	}
	return nil
}

// versionFilePlaces are all the places where a file would choose the runtime.
func (p *planning) versionFilePlaces() []string {
	var paths []string
	for _, folder := range append(plans.Upward(p.Dir), home.User()) {
		for _, name := range slices.Concat(p.probe.GetVersionFiles(), commonVersionFiles) {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	for _, name := range commonHomeFiles {
		paths = append(paths, filepath.Join(home.User(), name))
	}
	return paths
}

// versionFiles are those that exist. A link counts only if it leads to a file of its own name.
func (p *planning) versionFiles() []string {
	return slices.DeleteFunc(p.versionFilePlaces(), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular() ||
			strings.TrimPrefix(filepath.Base(fspath.Resolve(path)), ".") != strings.TrimPrefix(filepath.Base(path), ".")
	})
}

func (p *planning) managerVariables() map[string]string {
	variables := map[string]string{}
	for _, name := range slices.Concat(p.probe.GetVariables(), commonVariables) {
		if value := os.Getenv(name); value != "" {
			variables[name] = value
		}
	}
	return variables
}

// watchVersionManager watches all that could make a shim choose another runtime.
func (p *planning) watchVersionManager(root string) {
	for _, name := range slices.Concat(p.probe.GetVariables(), commonVariables) {
		p.answer.Watch.AddVariable(name)
	}
	for _, path := range p.versionFilePlaces() {
		// A manager of one runtime, whose name ends in "env", reads no common file, and each place costs a stat.
		if !slices.Contains(commonVersionFiles, filepath.Base(path)) || !strings.HasSuffix(root, "env") {
			p.answer.Watch.Add(path)
		}
	}
	for _, name := range []string{"version", "versions", "installs", "tools/user/platform.json"} {
		p.answer.Watch.Add(filepath.Join(root, name))
	}
}

// probeReads is what the probe may read: more than a run, since a shim or a
// wrapper script has to find the runtime first.
func (p *planning) probeReads(executable string) []string {
	n := p.needsOf(executable)
	read := slices.Concat(p.versionFiles(), p.Code, []string{filepath.Join(home.User(), ".local", "lib")})
	script := fspath.Head(executable)
	if strings.HasPrefix(script, "#!") || isShim(executable) {
		for _, word := range strings.FieldsFunc(script, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'=;()", r) }) {
			word = strings.NewReplacer("$HOME", home.User(), "${HOME}", home.User()).Replace(word)
			if filepath.IsAbs(word) && checkExecutable(word) == nil {
				p.addExecutable(n, word, false)
			}
		}
		read = append(read, slices.DeleteFunc(searchPath(), func(folder string) bool { return p.TooWide(fspath.Resolve(folder)) })...)
	}
	// A manager such as ~/.volta keeps its runtimes beside the folder that is on PATH.
	for _, folder := range plans.Upward(executable)[1:] {
		if filepath.Dir(folder) == home.User() && strings.HasPrefix(filepath.Base(folder), ".") && !p.TooWide(fspath.Resolve(folder)) {
			read = append(read, folder)
		}
	}
	read = slices.Concat(read, n.read, n.roots, n.sharedLibraries)
	return plans.Outermost(slices.DeleteFunc(read, func(path string) bool { return !exists(path) || p.System(path) }))
}
