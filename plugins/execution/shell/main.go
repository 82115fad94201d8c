// Command shell is the pack that runs a command through a named shell.
package main

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ael-lang/ael/schemas/sdk"
)

type shell struct{}

type options struct {
	Shell   string `json:"shell"`
	Command string `json:"command"`
}

func optionsOf(d sdk.Declaration) (options, error) {
	o := options{Shell: "sh"}
	err := d.DecodeOptions(&o)
	return o, err
}

func (shell) Probe(d sdk.Declaration) (sdk.Probe, error) {
	o, err := optionsOf(d)
	if strings.Contains(o.Shell, "/") {
		o.Shell = d.Path(o.Shell)
	}
	probe, _ := sdk.Executable{}.Probe(d) // Its commands may be any version manager's shims.
	probe.Name, probe.Command = filepath.Base(o.Shell), o.Shell
	return probe, err
}

func (shell) Plan(d sdk.Declaration, _ string) (sdk.Plan, error) {
	o, err := optionsOf(d)
	if err != nil {
		return sdk.Plan{}, err
	}
	name := filepath.Base(o.Shell)
	switch name {
	case "fish", "csh", "tcsh", "nu", "pwsh", "powershell", "cmd":
		// Some of these would join the arguments to the text, and run them.
		return sdk.Plan{}, &sdk.Refusal{
			Field:   "shell",
			Message: name + ` does not take arguments as "$1" and "$2"`,
			Hint:    "use a POSIX shell such as sh, bash or zsh, or run a script with execution/process",
		}
	}
	text, err := watchPipelines(name, o.Command)
	// The first argument after the text becomes $0.
	plan := sdk.Plan{Args: []string{"-c", "--", text, name}, CodeFiles: sdk.ScriptFiles}
	for _, word := range wordsOf(o.Command) {
		path := filepath.Join(d.Dir, word)
		if inProject, err := filepath.Rel(d.Project, path); isScript(word) && err == nil && filepath.IsLocal(inProject) && !filepath.IsAbs(word) {
			plan.CodeDirs = append(plan.CodeDirs, path)
		} else if !strings.Contains(word, "/") && !strings.HasPrefix(word, "-") {
			plan.Commands = append(plan.Commands, word)
		}
	}
	return plan, err
}

// wordsOf are the words that could name a command or a script. A word too many
// does no harm: only executables on PATH and code files are granted for them.
func wordsOf(text string) []string {
	words := regexp.MustCompile(`[\pL\pN_./+-]+`).FindAllString(text, -1)
	slices.Sort(words)
	return slices.Compact(words)
}

func isScript(word string) bool {
	return slices.Contains(sdk.ScriptFiles, "*"+filepath.Ext(word))
}

func main() { sdk.ServeRuntime(shell{}) }
