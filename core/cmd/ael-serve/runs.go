package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/core/serve/host"
	"github.com/ael-lang/ael/schemas/run"
)

type runsFlags struct {
	follow, cancel, json bool
	count                int
}

func runsCommand() *cobra.Command {
	var flags runsFlags
	command := &cobra.Command{
		Use:     "runs [ID]",
		Short:   "Show who called what, when, with which outcome",
		Example: "  ael runs\n  ael runs 0194f1c2-… --follow",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 && (flags.follow || flags.cancel) {
				return run.Problemf("", "--follow and --cancel need a run's id").Hintf("ael runs lists them")
			}
			p, err := project.Load(command.Context(), cli.Directory(command))
			if err != nil {
				return err
			}
			runner, err := host.Open(command.Context(), p, serve.Options{Notice: notice})
			if err != nil {
				return err
			}
			defer runner.Close()
			if len(args) == 0 {
				return flags.list(command.Context(), runner)
			}
			return flags.one(command.Context(), runner, args[0])
		},
	}
	command.Flags().BoolVar(&flags.follow, "follow", false, "show a detached run's standard error until it ends, and exit with its outcome's code")
	command.Flags().BoolVar(&flags.cancel, "cancel", false, "stop the run, and wait until it has stopped")
	command.Flags().BoolVar(&flags.json, "json", false, "print each record as a line of JSON")
	command.Flags().IntVarP(&flags.count, "count", "n", 50, "how many runs to list")
	command.MarkFlagsMutuallyExclusive("follow", "cancel")
	return command
}

func (f runsFlags) list(ctx context.Context, runner run.Runner) error {
	records, err := runner.Recent(ctx, run.CommandLine, f.count)
	if err == nil && len(records) == 0 && !f.json {
		fmt.Fprintln(os.Stderr, "no runs are recorded for this project")
		return nil
	}
	if err != nil {
		return err
	}
	return f.print(records...)
}

func (f runsFlags) one(ctx context.Context, runner *host.Local, id string) error {
	if f.cancel {
		if err := runner.Cancel(ctx, run.CommandLine, id); err != nil {
			return err
		}
	}
	if f.follow || f.cancel {
		// Get says below if there is no such run. One whose result is not stored still has a record.
		runner.Follow(ctx, id, func(event run.Event) {
			if event.Kind == run.EventStderr {
				os.Stderr.Write(event.Data)
			}
		})
		if ctx.Err() != nil {
			return run.Problemf(run.Cancelled, "stopped waiting for the run").Hintf("ael runs %s shows how it stands", id)
		}
	}
	record, err := runner.Get(ctx, run.CommandLine, id)
	if err == nil {
		record.Left = false // Its worker has just been asked.
		err = f.print(*record)
	}
	if err == nil && f.follow && record.Outcome != run.OK {
		return cli.Exit(cmp.Or(record.Outcome, run.Unknown).ExitCode())
	}
	return err
}

func (f runsFlags) print(records ...run.Record) error {
	if f.json {
		for _, record := range records {
			if err := printJSON(record); err != nil {
				return err
			}
		}
		return nil
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tBEGAN\tCALL\tCALLER\tTENANT\tCHANNEL\tOUTCOME\tTOOK")
	for _, r := range records {
		took := "-"
		if r.ElapsedMS != nil {
			took = fmt.Sprintf("%.1f ms", *r.ElapsedMS)
		}
		if r.Left {
			r.Outcome = "sent"
		}
		if r.Worker != "" {
			r.Call += " on " + r.Worker
		}
		if r.OnBehalfOf != "" {
			r.Tenant += "/" + r.OnBehalfOf
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", r.ID, r.Began.Local().Format(time.DateTime), r.Call,
			printable(r.Caller), printable(r.Tenant), r.Channel, cmp.Or(string(r.Outcome), "running"), took)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	switch stored := records[0].Envelope; {
	case stored == nil:
	case stored.Error != nil:
		cli.PrintProblem(os.Stdout, stored.Call, stored.Error)
	default:
		fmt.Printf("%s\n", stored.Result)
	}
	return nil
}

// printable keeps a name from a certificate from steering the terminal.
func printable(name string) string {
	return cmp.Or(strings.Trim(strconv.Quote(name), `"`), "-")
}
