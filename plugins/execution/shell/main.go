// Command shell is the pack that runs a command through a named shell.
package main

import (
	"path/filepath"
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
	return sdk.Probe{Name: filepath.Base(o.Shell), Command: o.Shell}, err
}

func (shell) Plan(d sdk.Declaration, _ string) (sdk.Plan, error) {
	o, err := optionsOf(d)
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
	// The first argument after the text becomes $0.
	return sdk.Plan{Args: []string{"-c", "--", o.Command, name}}, err
}

func main() { sdk.ServeRuntime(shell{}) }
