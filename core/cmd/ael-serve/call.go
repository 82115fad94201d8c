package main

import (
	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/cli/invoke"
	"github.com/ael-lang/ael/core/serve/host"
	"github.com/ael-lang/ael/schemas/run"
)

// callCommand is where "ael call" sends a call that is declared on a worker.
func callCommand() *cobra.Command {
	var flags invoke.Flags
	command := &cobra.Command{
		Use:    "call NAME [key=value ...]",
		Hidden: true,
		Args:   cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			local, err := host.Open(command.Context(), cli.Directory(command), notice)
			if err != nil {
				return err
			}
			defer local.Close()
			c := local.Project.Call(args[0])
			if c == nil {
				return run.Problemf("", "there is no call named %q", args[0])
			}
			return flags.Run(command.Context(), invoke.TargetOf(c, local), args[1:])
		},
	}
	flags.AddTo(command)
	return command
}
