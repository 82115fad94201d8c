package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/project"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Start a project in this folder",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			path, err := project.Init(cli.Directory(command))
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "Wrote %s. Declare a program with: ael draft PROGRAM >> %[1]s\n", path)
			return err
		},
	}
}
