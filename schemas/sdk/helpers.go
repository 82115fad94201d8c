package sdk

import (
	"fmt"
	"path/filepath"
	"strings"
)

// Facts reads a probe's output whose lines are a key, a space and a value.
// A key may come many times.
type Facts map[string][]string

// ParseFacts splits a probe's output into [Facts].
func ParseFacts(probed string) Facts {
	facts := Facts{}
	for line := range strings.Lines(probed) {
		key, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		facts[key] = append(facts[key], value)
	}
	return facts
}

// One is the last value of a key, or "".
func (f Facts) One(key string) string {
	if values := f[key]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// Module reads the "module" field of a pack that takes it in place of "program".
func (d Declaration) Module() (string, error) {
	var options struct {
		Module string `json:"module"`
	}
	if err := d.DecodeOptions(&options); err != nil {
		return "", err
	}
	if options.Module != "" && d.Program != "" {
		return "", &Refusal{Field: "module", Message: "a call has a program or a module, not both", Hint: "remove one of them"}
	}
	if options.Module == "" && d.Program == "" && d.Project != "" {
		return "", &Refusal{Field: "program", Message: "the call has neither a program nor a module", Hint: "add one of them"}
	}
	return options.Module, nil
}

// CheckCodePattern fails for a pattern that is malformed or would take data for code.
func CheckCodePattern(pattern string) error {
	for _, name := range []string{"data", "data.csv", "data.json", "data.txt", "data.yaml", "data.db", "data.pem", "data.key", "data.env", "ael.cue"} {
		if matched, err := filepath.Match(pattern, name); err != nil {
			return fmt.Errorf("%q: %w", pattern, err)
		} else if matched {
			return fmt.Errorf("%q would take a file such as %s for code", pattern, name)
		}
	}
	return nil
}

// ScriptFiles are patterns for the code of a program whose language is not known.
var ScriptFiles = []string{
	"*.so", "*.so.[0-9]*", "*.dylib", "*.sh", "*.bash", "*.awk", "*.jq", "*.py", "*.pl", "*.pm",
	"*.rb", "*.lua", "*.php", "*.js", "*.mjs", "*.cjs", "*.jar", "package.json",
}

// Executable is the [Runtime] of programs that the operating system starts by
// itself: binaries, and scripts that begin with "#!".
type Executable struct {
	Terminal bool
}

// Probe names the program itself, which is looked for and not run.
func (Executable) Probe(d Declaration) (Probe, error) {
	return Probe{
		Command:      d.Command,
		Variables:    []string{"PYENV_VERSION", "NODENV_VERSION", "RBENV_VERSION", "JENV_VERSION"},
		VersionFiles: []string{".python-version", ".node-version", ".ruby-version", ".java-version"},
	}, nil
}

// Plan lets the program read the scripts and libraries beside it, whatever their language.
func (e Executable) Plan(Declaration, string) (Plan, error) {
	return Plan{
		CodeFiles: ScriptFiles,
		Nearby:    []string{"node_modules", "package.json"},
		Terminal:  e.Terminal,
	}, nil
}
