package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/doctor"
	"github.com/ael-lang/ael/schemas/run"
)

func doctorCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Show what this host can enforce, and the runtimes it has",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			// Faults in the project are for "ael check" to tell, and the host can be examined without one.
			p, _ := loadProject(command)
			report, err := doctor.Examine(command.Context(), p)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(report)
			}
			printReport(report)
			return nil
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func printReport(report *doctor.Report) {
	fmt.Printf("%s, %s\n\nEnforcement\n", report.System, map[string]string{
		"namespaces": "confined by namespaces, Landlock and seccomp",
		"landlock":   "confined by Landlock and seccomp, with no namespaces",
		"none":       "with no confinement",
	}[report.Confinement])
	var findings findingPrinter
	for _, finding := range report.Enforcement {
		findings.print(finding.Name, "yes", finding.Problem)
	}
	fmt.Println("\nRuntimes")
	for _, found := range report.Runtimes {
		findings.print(found.Pack, cmp.Or(strings.TrimSpace(found.Name+" "+found.Path), "needs no runtime"), found.Problem)
	}
	if len(report.Workers) > 0 {
		fmt.Println("\nWorkers")
	}
	for _, worker := range report.Workers {
		findings.print(worker.Name, "yes", worker.Problem)
	}
}

// A findingPrinter gives a hint once for a row of findings that share it.
type findingPrinter struct{ lastHint string }

func (p *findingPrinter) print(name, found string, problem *run.Problem) {
	if problem == nil {
		fmt.Printf("  %-21s %s\n", name, found)
		return
	}
	fmt.Printf("  %-21s no: %s\n", name, problem.Message)
	if problem.Hint != "" && problem.Hint != p.lastHint {
		fmt.Printf("  %-21s hint: %s\n", "", problem.Hint)
	}
	p.lastHint = problem.Hint
}
