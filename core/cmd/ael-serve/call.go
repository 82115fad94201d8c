package main

import (
	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/cli/invoke"
	"github.com/ael-lang/ael/core/lang/node"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/core/serve/host"
	"github.com/ael-lang/ael/core/serve/workers"
	"github.com/ael-lang/ael/schemas/run"
)

// invokeCommand is where "ael call" and "ael run" send what needs workers or
// spans. They have found the name already.
func invokeCommand(name string) *cobra.Command {
	var flags invoke.Flags
	command := &cobra.Command{
		Use:    name,
		Hidden: true,
		Args:   cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			p, err := project.Load(command.Context(), cli.Directory(command))
			if err != nil {
				return err
			}
			var network workers.Workers
			defer network.Close()
			target, options, err := findTarget(p, args[0], cli.Deployment(command), &network)
			if err != nil {
				return err
			}
			local, err := host.Open(command.Context(), p, options)
			if err != nil {
				return err
			}
			defer local.Close()
			target.Runner = local
			return flags.Run(command.Context(), target, args[1:])
		},
	}
	flags.AddTo(command)
	cli.AddDeployment(command)
	return command
}

func findTarget(p *project.Project, name, deployment string, network serve.Workers) (invoke.Target, serve.Options, error) {
	options := serve.Options{Notice: notice}
	if c := p.Call(name); c != nil {
		return invoke.TargetOf(c, nil), options, nil
	}
	nodes, err := node.Deployed(p, deployment)
	if err != nil {
		return invoke.Target{}, options, err
	}
	options.More, nodes.Network = nodes.Runnables, network
	for _, about := range nodes.Callables() {
		if about.Name == name {
			return invoke.NodeTarget(about, nil), options, nil
		}
	}
	return invoke.Target{}, options, run.Problemf("", "there is no call or node named %q", name)
}
