// Package lang finds a project's .ael files, and checks them together.
//
// The stages import one way: syntax, then check, then eval. Package node puts
// the result behind the Runner.
package lang

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/syntax"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/toolchain"
)

// MaxFileSize is far above any program that is written by hand.
const MaxFileSize run.Size = 4 << 20

// Find lists the .ael files below a folder, but for those in hidden folders,
// among installed libraries and in other projects.
func Find(dir string) (paths []string, err error) {
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case path == dir:
			return err
		case errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist):
			return nil // Data that is not ours to read, or that has just gone.
		case err != nil:
			return err
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || toolchain.Fills(entry.Name()) || isProject(path)):
			return fs.SkipDir
		case !entry.IsDir() && filepath.Ext(path) == ".ael" && !strings.HasPrefix(entry.Name(), "."):
			paths = append(paths, path)
		}
		return nil
	})
	return paths, err
}

func isProject(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, project.FileName))
	return err == nil
}

// parse reads the file at path. Its name says whether it is in one of the languages.
func parse(path, shown string, languages []string) (*syntax.File, []syntax.Fault) {
	text, err := readText(path)
	language := strings.TrimPrefix(filepath.Ext(strings.TrimSuffix(filepath.Base(path), ".ael")), ".")
	if !slices.Contains(languages, language) {
		language = ""
	}
	file, faults := syntax.Parse(syntax.NewSource(shown, text), language)
	if err != nil {
		faults = []syntax.Fault{{Source: file.Source, Message: err.Error(), Hint: "every .ael file below the project is a part of it: mend, rename or move this one"}}
	}
	return file, faults
}

func readText(path string) (string, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("this is not a plain file")
	case run.Size(info.Size()) > MaxFileSize:
		return "", fmt.Errorf("this file is larger than %s", MaxFileSize)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(home.Text(file))
	return string(text), err
}

func languagesOf(p *project.Project) []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(toolchain.Packs())), maps.Keys(p.Toolchains))
}

// Load checks these files of a project, given what its calls take and give. The error holds every fault.
func Load(p *project.Project, calls []run.Callable, paths []string) (*check.Program, error) {
	var files []*syntax.File
	var faults []syntax.Fault
	problems := p.GrantFaults()
	for _, path := range paths {
		file, found := parse(path, p.Relative(path), languagesOf(p))
		files, faults = append(files, file), append(faults, found...)
		if writer := p.Writer(path); writer != "" {
			problems = append(problems, run.Problemf("", "%s may write to this file, and so could change what the nodes do", writer).
				At(file.Source.Path).Hintf("move the file, or let %s write only to a folder of its own", writer))
		}
	}
	program, found := check.Files(p, calls, files)
	problems = slices.Concat(strays(p, program), problems, problemsOf(append(faults, found...)))
	if len(problems) > 0 {
		return nil, project.Join(problems)
	}
	return program, nil
}

func problemsOf(faults []syntax.Fault) (problems []*run.Problem) {
	check.SortFaults(faults)
	for _, fault := range faults {
		problems = append(problems, fault.Problem())
	}
	return problems
}

// strays are the names in ael.cue that should be a node's, and are not.
func strays(p *project.Project, program *check.Program) (problems []*run.Problem) {
	var nodes []string
	for _, f := range program.Functions {
		if f.IsNode() {
			nodes = append(nodes, f.Name)
		}
	}
	for _, mention := range p.Mentions {
		edge, isEdge := strings.CutPrefix(mention.Name, run.EdgePrefix)
		// A host's callers are allowed its edges by name.
		if !slices.Contains(nodes, mention.Name) && (!isEdge || program.Edges[edge] == nil || slices.Contains(p.Expose, mention.Name)) {
			problems = append(problems, run.Problemf("", "there is no call or node named %q", mention.Name).
				At(mention.Position).Hintf("%s", project.Suggest(mention.Name, append(p.CallNames(), nodes...))))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Grants)) {
		if !slices.ContainsFunc(program.Functions, func(f *check.Function) bool { return f.IsComponent() && f.Name == name }) {
			problems = append(problems, run.Problemf("", "grants.%s: there is no node of that name", name).
				At(p.Grants[name].Position).Hintf("%s", project.Suggest(name, nodes)))
		}
	}
	return problems
}
