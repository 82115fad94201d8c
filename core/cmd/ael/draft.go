package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/draft"
)

func draftCommand() *cobra.Command {
	var request draft.Request
	var sample string
	command := &cobra.Command{
		Use:     "draft PROGRAM [-- ARGUMENT...]",
		Short:   "Print a declaration of a program, to add to ael.cue and edit",
		Example: "  ael draft score.py >> ael.cue\n  ael draft score.mjs --sample claim.json\n  ael draft jq --sample claim.json -- .items\n  ael draft textwrap --pack execution/python --entry shorten",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			request.Directory, request.Program, request.Args = cli.Directory(command), args[0], args[1:]
			if sample != "" {
				read := func() ([]byte, error) { return draft.ReadSample(sample, command.InOrStdin()) }
				if request.Sample, err = cli.Await(command.Context(), read); err != nil {
					return err
				}
			}
			made, err := draft.Make(command.Context(), request)
			if err != nil {
				return err
			}
			_, err = fmt.Fprint(command.OutOrStdout(), made.CUE)
			for _, step := range made.Steps {
				command.PrintErrln("ael:", step)
			}
			return err
		},
	}
	command.Flags().StringVar(&sample, "sample", "", "run the program once, confined, on the input in this `file` (- for standard input)")
	command.Flags().StringVar(&request.Entry, "entry", "", "declare this `function` of the program")
	command.Flags().StringVar(&request.Name, "name", "", "give the call this `name`, and not the file's")
	command.Flags().StringVar(&request.Runtime, "runtime", "", "run the program with the interpreter at this `path`")
	command.Flags().StringVar(&request.Pack, "pack", "", "run it with this `pack`; PROGRAM may then name an installed module or package")
	return command
}
