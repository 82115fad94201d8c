package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/lang/node"
	"github.com/ael-lang/ael/core/lang/standalone"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

func buildCommand() *cobra.Command {
	var out string
	command := &cobra.Command{
		Use:   "build -o DIR",
		Short: "Write a folder that runs the project on its own",
		Long: `Check the project, build its functions in other languages, and write a folder with
its sources, the code and data that they reach, ael itself, and the packs in use.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if out == "" {
				return run.Problemf("", "ael build needs a folder to write").Hintf("name it, as in ael build -o dist")
			}
			p, err := project.Load(command.Context(), cli.Directory(command))
			if err != nil {
				return err
			}
			nodes, err := node.Deployed(p, cli.Deployment(command))
			if err != nil {
				return err
			}
			out = cli.Destination(command, out)
			summary, err := standalone.Write(command.Context(), nodes, out)
			if err != nil {
				cli.PrintError(command.ErrOrStderr(), err)
				return cli.Exit(run.ExitUsage)
			}
			printBuilt(out, summary)
			return nil
		},
	}
	command.Flags().StringVarP(&out, "output", "o", "", "the `folder` to write")
	cli.AddDeployment(command)
	return command
}

func printBuilt(out string, summary *standalone.Summary) {
	fmt.Printf("Wrote %s. Run it with: %s -C %[1]s run NAME\n", out, filepath.Join(out, "bin", "ael"))
	list := func(label string, items []string) {
		if len(items) > 0 {
			fmt.Printf("%s: %s\n", label, strings.Join(items, ", "))
		}
	}
	list("Packs", summary.Packs)
	list("Left empty, since nodes write there", summary.Emptied)
	list("Certificate files are left out, so copy these to where it runs", summary.Certificates)
	for _, path := range summary.Outside {
		fmt.Println("Outside the project, so not copied:", path)
	}
}
