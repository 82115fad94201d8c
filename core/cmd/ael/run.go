package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/cli/invoke"
	"github.com/ael-lang/ael/core/lang/node"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/schemas/run"
)

func runCommand() *cobra.Command {
	var flags invoke.Flags
	command := &cobra.Command{
		Use:               "run NAME [key=value ...]",
		Short:             "Run a node or an agent",
		Long:              "Run a node or an agent of the project's .ael files. Its input, output and exit code are as for ael call.",
		Example:           "  ael run triage --input claim.json\n  ael run note name=today.txt --json",
		Args:              needName,
		ValidArgsFunction: completeNode,
		RunE: func(command *cobra.Command, args []string) error {
			nodes, err := loadNodes(command)
			if err != nil {
				return err
			}
			about, err := findNode(nodes, args[0])
			if err != nil {
				return err
			}
			if len(nodes.Project.Workers)+len(nodes.NetworkEdges()) > 0 || serve.WantsSpans() {
				return cli.HandOver("ael-serve")
			}
			service := serve.New(nodes.Project, serve.Options{More: nodes.Runnables})
			defer service.Close()
			return flags.Run(command.Context(), invoke.NodeTarget(about, service), args[1:])
		},
	}
	flags.AddTo(command)
	for _, forCalls := range []string{"attach", "detach"} {
		_ = command.Flags().MarkHidden(forCalls)
	}
	cli.AddDeployment(command)
	return command
}

func loadNodes(command *cobra.Command) (*node.Set, error) {
	p, err := loadProject(command)
	if err != nil {
		return nil, err
	}
	return node.Deployed(p, cli.Deployment(command))
}

func findNode(nodes *node.Set, name string) (run.Callable, error) {
	callables := nodes.Callables()
	if i := slices.IndexFunc(callables, func(c run.Callable) bool { return c.Name == name }); i >= 0 {
		return callables[i], nil
	}
	if nodes.Project.Call(name) != nil {
		return run.Callable{}, run.Problemf("", "%s is a call, not a node", name).Hintf("run: ael call %s", name)
	}
	return run.Callable{}, run.Problemf("", "there is no node named %q", name).Hintf("%s", project.Suggest(name, nodes.Names()))
}

func completeNode(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	nodes, err := loadNodes(command)
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return nodes.Names(), cobra.ShellCompDirectiveNoFileComp
}
