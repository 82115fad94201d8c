package planning

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/packs/plans"
	"github.com/ael-lang/ael/schemas/run"
)

var errMissing = errors.New("is not there")

func bare(name string) bool { return !strings.ContainsAny(name, "/"+string(os.PathSeparator)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// checkExecutable returns an error that reads as the end of a sentence about the path.
func checkExecutable(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return errors.New("is in a folder that this user cannot open")
	case err != nil:
		return errMissing
	case info.IsDir():
		return errors.New("is a folder")
	}
	if _, err := exec.LookPath(path); err != nil {
		return errors.New("is not executable")
	}
	return nil
}

// searchPath are the folders of PATH. A relative one would depend on where ael was started.
func searchPath() []string {
	var folders []string
	for _, folder := range filepath.SplitList(plans.SearchPath()) {
		if filepath.IsAbs(folder) {
			folders = append(folders, filepath.Clean(folder))
		}
	}
	return folders
}

// lookUp finds a name on PATH, and watches each place where another could come before it.
func (p *planning) lookUp(name string) (string, bool) {
	for _, folder := range searchPath() {
		candidate := filepath.Join(folder, name)
		if _, err := os.Lstat(candidate); err == nil || p.TooWide(folder) {
			p.answer.Watch.Add(candidate)
		} else {
			p.answer.Watch.Add(folder) // One stat then serves for every name.
		}
		if path, err := exec.LookPath(candidate); err == nil {
			return path, true
		}
	}
	return "", false
}

// checkProgram comes before the probe, which takes time.
func (p *planning) checkProgram() error {
	if p.Project == "" {
		return nil
	}
	if info, err := os.Stat(p.Dir); err != nil || !info.IsDir() {
		return plans.Blame("dir", run.Problemf(run.NotStarted, "the working directory %s is not there", p.Dir).Hintf("make it, or correct dir"))
	}
	if program := p.declared.GetProgram(); program != "" && !p.direct() && !exists(program) {
		return plans.MissingProgram(program)
	}
	return nil
}

// runtimeField is the field to blame for the runtime.
func (p *planning) runtimeField() string {
	if p.Runtime.Path != "" {
		return "runtime.path"
	}
	return "runtime"
}

// findExecutable finds what the probe names: the runtime, or the program itself.
func (p *planning) findExecutable() (string, error) {
	if p.direct() {
		return p.findProgram()
	}
	name := cmp.Or(p.Runtime.Path, p.probe.GetCommand())
	if !bare(name) {
		if err := checkExecutable(name); err != nil {
			return "", plans.Blame(p.runtimeField(), run.Problemf(run.Unavailable, "it needs %s, but %s %v", p.wanted(), name, err).
				Hintf("%s", cmp.Or(p.runtimeMeant(), "install it there, or correct the path: it names the executable, and no other is tried")))
		}
		return name, nil
	}
	path, ok := p.lookUp(name)
	if !ok {
		return "", plans.Blame(p.runtimeField(), run.Problemf(run.Unavailable, "it needs %s, but there is no %s on PATH", p.wanted(), name).
			Hintf("%s", cmp.Or(p.runtimeMeant(), "install it, or give its path in the call")))
	}
	return path, nil
}

// runtimeMeant is the hint for a runtime.path that names the runtime's folder,
// or a file in the project as if it were on PATH. For any other it is empty.
func (p *planning) runtimeMeant() string {
	if p.Runtime.Path == "" {
		return ""
	}
	written, command := p.absolute(p.Runtime.Path), p.probe.GetCommand()
	for _, path := range []string{written, filepath.Join(written, "bin", command), filepath.Join(written, command)} {
		if checkExecutable(path) != nil {
			continue
		}
		if p.InProject(path) {
			if path, _ = filepath.Rel(p.Project, path); bare(path) { // It is below the project.
				path = "./" + path
			}
		}
		return fmt.Sprintf("name the executable itself: runtime: path: %q", path)
	}
	return ""
}

func (p *planning) findProgram() (string, error) {
	path := p.declared.GetCommand()
	if bare(path) {
		found, ok := p.lookUp(path)
		if !ok {
			problem := run.Problemf(run.NotStarted, "there is no program %s on PATH", path).Hintf("install it, or give its path")
			if words := strings.Fields(path); len(words) > 1 {
				problem = problem.Hintf("no shell reads it: write program: %q, and put the rest in args", words[0])
			}
			if exists(p.declared.GetProgram()) {
				problem = problem.Hintf("for the file in the project, write %q", "./"+path)
			}
			return "", plans.Blame("program", problem)
		}
		path = found
	}
	if err := checkExecutable(path); errors.Is(err, errMissing) {
		return "", plans.MissingProgram(path)
	} else if err != nil {
		return "", plans.Blame("program", run.Problemf(run.NotStarted, "the program %s %v", path, err).
			Hintf("name an executable file (chmod +x makes one), or use the pack of its language"))
	}
	return path, errors.Join(p.CheckNotPlanted("program", path), p.checkInterpreter(path))
}

// checkInterpreter explains what the kernel would report as a missing program.
func (p *planning) checkInterpreter(script string) error {
	interpreter := fspath.ShebangOf(script).Interpreter
	var problem *run.Problem
	switch _, found := p.locate(interpreter); {
	case slices.ContainsFunc([]string{"\uFEFF#!", "\xff\xfe#", "\xfe\xff\x00#"}, func(mark string) bool { return strings.HasPrefix(fspath.Head(script), mark) }):
		problem = run.Problemf(run.NotStarted, `%s has a byte order mark before its "#!", so the system does not take it for a script`, script).
			Hintf("save it as UTF-8 without one")
	case interpreter == "" || found:
		return nil
	case strings.HasSuffix(interpreter, "\r"):
		problem = run.Problemf(run.NotStarted, "the first line of %s ends in a carriage return, so its interpreter is not found", script).
			Hintf("save it with LF line endings")
	default:
		problem = run.Problemf(run.NotStarted, "%s is a script for %s, which is not there", script, interpreter).
			Hintf("install that, or correct the script's first line")
	}
	return plans.Blame("program", problem)
}

// locate finds an executable by its bare name or its path.
func (p *planning) locate(name string) (string, bool) {
	if name == "" {
		return "", false
	}
	if bare(name) {
		return p.lookUp(name)
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(p.Dir, name)
	}
	return name, checkExecutable(name) == nil
}
