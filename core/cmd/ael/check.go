package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

func checkCommand() *cobra.Command {
	var static bool
	command := &cobra.Command{
		Use:   "check",
		Short: "Report every fault in the project",
		Long: `Report every fault in the project: in its declarations, and in the packs, runtimes,
secrets and confinement that its calls need on this machine. No program is run.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			p, err := loadProject(command)
			if err != nil {
				return err
			}
			if !static && !checkCalls(command.Context(), p) {
				return cli.Exit(run.ExitUsage)
			}
			fmt.Println("No faults found.")
			return nil
		},
	}
	command.Flags().BoolVar(&static, "static", false, "check the declarations alone, with no runtimes or secrets")
	return command
}

// checkCalls prints what would keep each call from starting here.
func checkCalls(ctx context.Context, p *project.Project) (ok bool) {
	engine := call.NewEngine(p)
	defer engine.Close()
	ok = true
	for _, c := range p.Calls {
		for _, problem := range engine.Check(ctx, c) {
			cli.PrintProblem(os.Stderr, c.Name, problem)
			ok = false
		}
	}
	return ok
}
