// Command python is the pack that runs Python scripts, modules and functions.
package main

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ael-lang/ael/schemas/sdk"
)

var (
	//go:embed probe.py
	probeSource string
	//go:embed entry.py
	entryBody string
	//go:embed entry_hints.py
	hintsSource string
	//go:embed entry_values.py
	valuesSource string
	// As text, the other files cost no time to a function that does not need them.
	entrySource = "HINTS_SOURCE = r'''" + hintsSource + "'''\nVALUES_SOURCE = r'''" + valuesSource + "'''\n" + entryBody
)

type python struct{}

func (python) Claims() []string { return []string{"*.py", "*.pyz", "#!python*"} }

func (python) Probe(sdk.Declaration) (sdk.Probe, error) {
	return sdk.Probe{
		Name:         "Python",
		Command:      "python3",
		Args:         []string{"-B", "-c", probeSource},
		Variables:    []string{"PYENV_VERSION", "PYENV_ROOT", "ASDF_PYTHON_VERSION", "MISE_PYTHON_VERSION"},
		VersionFiles: []string{".python-version"},
	}, nil
}

func (python) Plan(d sdk.Declaration, probed string) (sdk.Plan, error) {
	facts := sdk.ParseFacts(probed)
	if facts.One("python") == "" {
		return sdk.Plan{}, errors.New("it does not answer as Python does")
	}
	module, err := d.Module()
	if err != nil {
		return sdk.Plan{}, err
	}
	plan := sdk.Plan{
		Version: facts.One("python"),
		Command: facts.One("executable"),
		// Without -u, what a program printed is lost when it is stopped.
		Args:        slices.Concat([]string{"-u", "-B"}, d.Flags),
		RuntimeDirs: facts["runtime"],
		Libraries:   facts["package"],
		CodeDirs:    facts["path"],
		CodeFiles:   []string{"*.py", "*.pyc", "*.so", "*.so.[0-9]*", "*.pyd", "*.dylib"},
		Watch:       facts["watch"],
	}
	if base := facts.One("userbase"); base != "" {
		// "pip install --user" put packages below the real home folder.
		plan.Env = map[string]string{"PYTHONUSERBASE": base}
	}
	if module != "" {
		plan.CodeDirs = append(plan.CodeDirs, d.Dir)
	}
	switch {
	case d.Entry != "" && strings.HasPrefix(plan.Version, "2."):
		return sdk.Plan{}, &sdk.Refusal{Field: "entry", Message: "entry needs Python 3, and this is " + plan.Version, Hint: "run the script whole, without entry"}
	case d.Entry != "":
		plan.Args = append(plan.Args, "-c", entrySource, d.Program, module, d.Entry)
		plan.Adapter, plan.Function = entrySource, true
	case module != "":
		plan.Args = append(plan.Args, "-m", module)
		plan.Missing = missing(plan.Command, module)
	default:
		plan.Args = append(plan.Args, d.Program)
	}
	plan.Waiting = waiting(d, plan.Version, module)
	return plan, nil
}

// missing is what "python -m" says when even the outermost package is not there.
func missing(python, module string) string {
	outermost, _, nested := strings.Cut(module, ".")
	if nested {
		return fmt.Sprintf("%s: Error while finding module specification for '%s' (ModuleNotFoundError: No module named '%s')", python, module, outermost)
	}
	return fmt.Sprintf("%s: No module named %s\n", python, module)
}

func main() { sdk.ServeRuntime(python{}) }
