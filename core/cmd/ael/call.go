package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/cli/invoke"
	"github.com/ael-lang/ael/core/lang/node"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/schemas/run"
)

func callCommand() *cobra.Command {
	var flags invoke.Flags
	command := &cobra.Command{
		Use:   "call NAME [key=value ...]",
		Short: "Run a call",
		Long: `Run a call. The result goes to standard output; the program's standard error,
any error and the report go to standard error. The exit code is the outcome's.`,
		Example:           "  ael call score --input claim.json\n  ael call count text='two words' --json\n  ael call score --each claims.jsonl --jobs 8",
		Args:              needName,
		ValidArgsFunction: completeCall,
		RunE: func(command *cobra.Command, args []string) error {
			p, c, err := loadCall(command, args[0])
			if err != nil {
				return err
			}
			// Workers and spans need libraries that every other call would pay for.
			if c.On != "" || serve.WantsSpans() {
				return cli.HandOver("ael-serve")
			}
			service := serve.New(p, serve.Options{})
			defer service.Close()
			return flags.Run(command.Context(), invoke.TargetOf(c, service), args[1:])
		},
	}
	flags.AddTo(command)
	return command
}

func needName(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return run.Problemf("", "%s needs a name", command.CommandPath()).Hintf("ael list shows them")
	}
	return nil
}

func loadProject(command *cobra.Command) (*project.Project, error) {
	return project.Load(command.Context(), cli.Directory(command))
}

func loadCall(command *cobra.Command, name string) (*project.Project, *project.Call, error) {
	p, err := loadProject(command)
	if err != nil {
		return nil, nil, err
	}
	if c := p.Call(name); c != nil {
		return p, c, nil
	}
	if nodes, err := node.Load(p); err == nil && slices.Contains(nodes.Names(), name) {
		return nil, nil, run.Problemf("", "%s is a node, not a call", name).Hintf("run: ael run %s", name)
	}
	return nil, nil, run.Problemf("", "there is no call named %q", name).Hintf("%s", project.Suggest(name, p.CallNames()))
}

// completeCall offers the calls, and after one of them its input's fields.
func completeCall(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	p, err := loadProject(command)
	if err != nil || strings.Contains(typed, "=") {
		return nil, cobra.ShellCompDirectiveDefault
	}
	var offers []string
	offer := func(word, description string) {
		if strings.HasPrefix(word, typed) {
			offers = append(offers, cobra.CompletionWithDesc(word, firstLine(description)))
		}
	}
	if len(args) == 0 {
		for _, c := range p.Calls {
			offer(c.Name, c.Description)
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
	if c := p.Call(args[0]); c != nil && c.Input != nil && command.Name() == "call" {
		for _, field := range c.Input.Resolve().Fields {
			offer(field.Name+"=", field.Shape.String())
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
