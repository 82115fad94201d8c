package main

import (
	"fmt"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/lang/node"
	"github.com/ael-lang/ael/schemas/run"
)

func listCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "list",
		Short: "List the project's calls and nodes",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			nodes, err := loadNodes(command)
			if err != nil {
				return err
			}
			callables := callablesOf(nodes)
			if asJSON {
				return printJSON(callables)
			}
			if len(callables) == 0 {
				fmt.Fprintln(os.Stderr, "This project has no calls yet; ael draft PROGRAM writes one.")
			}
			for _, callable := range callables {
				printCallable(callable)
			}
			return nil
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

// callablesOf describes the project's calls, and then its nodes.
func callablesOf(nodes *node.Set) (callables []run.Callable) {
	for _, c := range nodes.Project.Calls {
		callables = append(callables, call.Describe(c))
	}
	return append(callables, nodes.Callables()...)
}

func printCallable(c run.Callable) {
	input := ""
	if c.Input != nil {
		input = c.Input.Named()
	}
	fmt.Printf("%s (%s) -> %s\n", c.Name, input, c.Result.Named())
	if c.Description != "" {
		fmt.Printf("    %s\n", firstLine(c.Description))
	}
}

func printJSON(value any) error {
	if err := json.MarshalWrite(os.Stdout, value, jsontext.WithIndent("  "), json.Deterministic(true)); err != nil {
		return err
	}
	_, err := fmt.Println()
	return err
}
