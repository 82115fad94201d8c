package draft

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/packs/plans"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// identify settles what the call runs, with which pack and which runtime.
func (d *drafter) identify(ctx context.Context) error {
	program, err := d.findFile(d.Program, "name the script or executable to declare; for an installed module or package, add --pack, which ael pack search lists")
	isModule := err != nil && d.Pack != "" && d.Pack != executables
	if err != nil && !isModule {
		return err
	}
	file := program
	if !filepath.IsAbs(file) {
		file, _ = exec.LookPath(program)
	}
	shebang := fspath.ShebangOf(file)
	if d.Pack != "" {
		d.pack, err = namedPack(ctx, d.project, d.Pack)
	} else {
		d.pack, err = choosePack(ctx, d.project, []string{filepath.Base(program), "#!" + filepath.Base(shebang.Interpreter)})
	}
	if err != nil {
		return err
	}
	d.base.Pack, d.base.Program, d.stem = d.pack.Name, program, stemOf(program)
	switch {
	case isModule:
		d.stem = d.Program[strings.LastIndexAny(d.Program, "./")+1:]
		err = d.base.setModule(d.Program)
	case claims(d.pack, "#!"+filepath.Base(shebang.Interpreter)):
		// Only an executable is looked up on PATH.
		d.base.Program = file
		// An installed command names the environment that has its packages.
		if filepath.Ext(file) == "" {
			d.base.Runtime.Flags = shebang.Flags
			if _, missing := exec.LookPath(shebang.Interpreter); missing == nil && filepath.IsAbs(shebang.Interpreter) {
				d.base.Runtime.Path = shebang.Interpreter
			}
		}
	}
	d.base.Name = project.CallName(cmp.Or(d.Name, d.stem))
	if err != nil {
		return err
	}
	return d.chooseRuntime()
}

func namedPack(ctx context.Context, p *project.Project, name string) (plans.Description, error) {
	pack, err := plans.Describe(ctx, p, name)
	if err == nil && pack.Name == "" {
		err = run.Problemf("", "%s is not a pack that runs programs", name).Hintf("ael pack search lists the packs")
	}
	return pack, err
}

// stemOf takes the folder's name for a file that stands for its folder, as __main__.py does.
func stemOf(program string) string {
	stem := strings.TrimSuffix(filepath.Base(program), filepath.Ext(program))
	if strings.HasPrefix(stem, "__") {
		return filepath.Base(filepath.Dir(program))
	}
	return stem
}

func (p *proposal) setModule(name string) (err error) {
	p.Program, p.module = "", name
	p.Options, err = json.Marshal(map[string]string{"module": name})
	return err
}

// chooseRuntime leaves the path empty for the pack's usual one.
func (d *drafter) chooseRuntime() (err error) {
	switch {
	case d.Runtime != "" && d.pack.Name == executables:
		return run.Problemf("", "%s is run as an executable, which has no runtime", d.Program).Hintf("leave out --runtime, or name its language's pack with --pack")
	case d.Runtime != "":
		d.base.Runtime.Path, err = d.findFile(d.Runtime, "give --runtime the interpreter itself, which an environment keeps in its bin folder")
	case d.base.module != "":
		d.base.Runtime.Path = d.findInterpreter(d.project.Dir)
	case d.base.Runtime.Path == "" && filepath.IsAbs(d.base.Program):
		d.base.Runtime.Path = d.findInterpreter(filepath.Dir(d.base.Program))
	}
	return err
}

// findFile gives an absolute path, or a bare name that is left to PATH.
func (d *drafter) findFile(name, hint string) (string, error) {
	here, err := project.Folder("")
	if err != nil {
		return "", err
	}
	for _, folder := range []string{here, d.project.Dir} {
		path := filepath.Clean(name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(folder, path)
		}
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path, nil
		}
	}
	if _, err := exec.LookPath(name); err == nil {
		return name, nil
	}
	return "", run.Problemf("", "%s is not a file, or a program on PATH", name).Hintf("%s", hint)
}

// findInterpreter looks in a folder, and above it for as long as that is in the project.
func (d *drafter) findInterpreter(folder string) string {
	for {
		for _, name := range d.pack.Interpreters {
			if _, err := exec.LookPath(filepath.Join(folder, name)); err == nil && filepath.IsLocal(name) {
				return filepath.Join(folder, name)
			}
		}
		if folder == d.project.Dir || !fspath.Within(folder, d.project.Dir) {
			return ""
		}
		folder = filepath.Dir(folder)
	}
}
