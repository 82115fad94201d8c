package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/lang"
)

func fmtCommand() *cobra.Command {
	var onlyCheck bool
	command := &cobra.Command{
		Use:   "fmt [FILE or FOLDER ...]",
		Short: "Format the project's .ael files",
		Long:  "Format .ael files in place, and print the name of each one that changed.",
		RunE: func(command *cobra.Command, args []string) error {
			p, err := lang.ProjectForFormatting(command.Context(), cli.Directory(command), len(args) > 0)
			if err != nil {
				return err
			}
			for i, arg := range args {
				args[i] = cli.Destination(command, arg)
			}
			paths, err := filesToFormat(args, p.Dir)
			faults, unformatted := []error{err}, false
			for _, path := range paths {
				differs, err := lang.Format(p, path, !onlyCheck)
				if faults = append(faults, err); differs && err == nil {
					fmt.Println(p.Relative(path))
					unformatted = onlyCheck
				}
			}
			if err := errors.Join(faults...); err != nil || !unformatted {
				return err
			}
			return cli.Exit(1)
		},
	}
	command.Flags().BoolVar(&onlyCheck, "check", false, "change nothing, and exit with 1 if a file would change")
	return command
}

func filesToFormat(args []string, projectDir string) (paths []string, err error) {
	if len(args) == 0 {
		return lang.Find(projectDir)
	}
	for _, arg := range args {
		path, err := filepath.Abs(arg)
		if err != nil {
			return nil, err
		}
		if filepath.Ext(path) == ".ael" {
			paths = append(paths, path)
			continue
		}
		found, err := lang.Find(path)
		if err != nil {
			return nil, err
		}
		paths = append(paths, found...)
	}
	return paths, nil
}
