// Command ruby-pack lets ael run Ruby scripts as tools.
package main

import (
	"fmt"

	"github.com/ael-lang/ael/schemas/sdk"
)

type ruby struct{}

const probe = `
puts "version #{RUBY_VERSION}", "command #{RbConfig.ruby}"
($LOAD_PATH + Gem.path).each { |folder| puts "library #{folder}" }`

// Claims tells "ael draft" which programs are Ruby's, by name or by their first line.
func (ruby) Claims() []string { return []string{"*.rb", "#!ruby*"} }

// Probe says how to ask Ruby for its version and its own folders.
func (ruby) Probe(sdk.Declaration) (sdk.Probe, error) {
	return sdk.Probe{
		Name: "Ruby", Command: "ruby", Args: []string{"-e", probe},
		// With rbenv, these choose which Ruby answers.
		Variables: []string{"RBENV_VERSION"}, VersionFiles: []string{".ruby-version"},
	}, nil
}

// Plan turns what the probe printed into the command that runs the program.
func (ruby) Plan(d sdk.Declaration, probed string) (sdk.Plan, error) {
	facts := sdk.ParseFacts(probed)
	if facts.One("version") == "" {
		return sdk.Plan{}, fmt.Errorf("it is not Ruby: it printed %q", probed)
	}
	return sdk.Plan{
		Version:     facts.One("version"),
		Command:     facts.One("command"),
		RuntimeDirs: facts["library"],
		CodeFiles:   []string{"*.rb"},
		// After "--", nothing is taken for one of ruby's own options.
		Args: append(d.Flags, "--", d.Program),
	}, nil
}

func main() { sdk.ServeRuntime(ruby{}) }
