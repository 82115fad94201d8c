package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/schemas/run"
)

func explainCommand() *cobra.Command {
	var asJSON, asMermaid bool
	command := &cobra.Command{
		Use:               "explain NAME",
		Short:             "Show the command, grants and limits that a run would get, or an agent's edges",
		Args:              cobra.MatchAll(needName, cobra.MaximumNArgs(1)),
		ValidArgsFunction: completeCall,
		RunE: func(command *cobra.Command, args []string) error {
			if drawn, err := explainComponent(command, args[0], asJSON, asMermaid); drawn {
				return err
			}
			p, c, err := loadCall(command, args[0])
			if err != nil {
				return err
			}
			engine := call.NewEngine(p)
			defer engine.Close()
			explanation, err := engine.Explain(command.Context(), c)
			if err != nil {
				problem := run.AsProblem(err, "")
				cli.PrintProblem(os.Stderr, c.Name, problem)
				return cli.Exit(problem.Outcome.ExitCode())
			}
			if asJSON {
				return printJSON(explanation)
			}
			printExplanation(explanation, call.Describe(c))
			return nil
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	command.Flags().BoolVar(&asMermaid, "mermaid", false, "draw a node or an agent as a Mermaid flowchart")
	command.MarkFlagsMutuallyExclusive("json", "mermaid")
	cli.AddDeployment(command)
	return command
}

func printExplanation(e *call.Explanation, about run.Callable) {
	printRow("call", e.Call)
	printRow("input", about.Input.String())
	printRow("result", about.Result.String())
	printRow("pack", e.Pack)
	printRow("worker", e.Worker)
	printRow("runtime", e.Runtime)
	printRow("start", e.Start)
	printRow("command", commandText(e))
	printRow("folder", e.Dir)
	printRow("stdin", e.Stdin)
	printRow("env", e.Env...)
	if e.Permissions.Unconfined {
		printRow("access", "unconfined: all that you may do")
	} else {
		printGrants(e)
	}
	printRow("limits", limitsText(e.Limits))
	printRow("enforced", strings.Join(e.Enforced, ", "))
	printRow("adapter", strings.Split(strings.TrimSpace(e.Adapter), "\n")...)
}

func printGrants(e *call.Explanation) {
	read := slices.Concat([]string{"the system's programs and libraries"}, e.Code, e.Permissions.Read)
	write := append([]string{"<temp> and <home>, private to the run"}, e.Permissions.Write...)
	for _, field := range slices.Sorted(maps.Keys(e.Paths)) {
		if path := e.Paths[field]; path.Write {
			write = append(write, fmt.Sprintf("%s/<%s>", path.Under, field))
		} else {
			read = append(read, fmt.Sprintf("%s/<%s>", path.Under, field))
		}
	}
	network, spawn := e.Permissions.Network, "yes, under the same rules"
	if e.Permissions.AnyNetwork {
		network = []string{"any"}
	} else if len(network) == 0 {
		network = []string{"none"}
	}
	if e.Permissions.NoSpawn {
		spawn = "no"
	}
	printRow("read", read...)
	printRow("write", write...)
	printRow("network", network...)
	printRow("sockets", e.Permissions.Sockets...)
	printRow("devices", e.Permissions.Devices...)
	printRow("spawn", spawn)
}

func printRow(label string, lines ...string) {
	if text := strings.Join(lines, "\n          "); text != "" {
		fmt.Printf("%-9s %s\n", label, text)
	}
}

// commandText quotes arguments only to show where each one ends.
func commandText(e *call.Explanation) string {
	words := slices.Clone(e.Command)
	for i, word := range words {
		switch {
		case e.Adapter != "" && strings.Contains(word, e.Adapter):
			words[i] = "<adapter>"
		case word == "" || strings.ContainsAny(word, " \t\n\"'"):
			words[i] = strconv.Quote(word)
		}
	}
	return strings.Join(words, " ")
}

func limitsText(limits run.Limits) string {
	text, _ := json.Marshal(limits) // Limits always marshal.
	return strings.NewReplacer(`"`, "", "{", "", "}", "", ":", " ", ",", ", ").Replace(string(text))
}
