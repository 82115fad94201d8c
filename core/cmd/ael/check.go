package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/lang/node"
	"github.com/ael-lang/ael/core/lang/target"
	"github.com/ael-lang/ael/schemas/run"
)

func checkCommand() *cobra.Command {
	var static bool
	var machine string
	command := &cobra.Command{
		Use:   "check",
		Short: "Report every fault in the project",
		Long: `Report every fault in the project: in its declarations and .ael files, and in the packs,
runtimes, secrets and confinement that they need on this machine. Functions in other
languages are built, confined. No program of the project is run.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			nodes, err := loadNodes(command)
			if err != nil {
				return err
			}
			if machine != "" {
				if err := target.Check(nodes, machine); err != nil {
					return err
				}
			} else if !static && !checkCalls(command.Context(), nodes) {
				return cli.Exit(run.ExitUsage)
			}
			fmt.Println("No faults found.")
			return nil
		},
	}
	command.Flags().BoolVar(&static, "static", false, "check the declarations alone, with no runtimes or secrets")
	cli.AddDeployment(command)
	command.Flags().StringVar(&machine, "target", "", "check for another `kind` of machine: "+strings.Join(target.Names(), ", "))
	return command
}

// checkCalls prints what would keep each call from starting here.
func checkCalls(ctx context.Context, nodes *node.Set) (ok bool) {
	p := nodes.Project
	engine := call.NewEngine(p)
	defer engine.Close()
	// What several calls lack for one reason, such as a pack, is told once.
	var problems []*run.Problem
	var names [][]string
	for _, c := range p.Calls {
		for _, problem := range engine.Check(ctx, c) {
			i := slices.IndexFunc(problems, func(told *run.Problem) bool { return told.Message == problem.Message && told.Hint == problem.Hint })
			if i < 0 {
				i, problems, names = len(problems), append(problems, problem), append(names, nil)
			}
			names[i] = append(names[i], c.Name)
		}
	}
	for i, problem := range problems {
		cli.PrintProblem(os.Stderr, strings.Join(names[i], ", "), problem)
	}
	ok = len(problems) == 0
	for _, problem := range slices.Concat(nodes.Check(ctx, engine), nodes.CheckModels(ctx, engine), call.CheckCertificates(p, nodes.Hosts()...)) {
		cli.PrintProblem(os.Stderr, "", problem)
		ok = false
	}
	return ok
}
