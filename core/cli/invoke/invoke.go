// Package invoke is the command line as a channel: it reads an input from
// flags and files, asks a Runner, and prints the envelope.
package invoke

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// Flags are those of every command that runs something.
type Flags struct {
	input, each               string
	limits                    []string
	jobs                      int
	json, yes, attach, detach bool
}

// AddTo declares the flags on a command.
func (f *Flags) AddTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.input, "input", "", "read the input from this JSON `file`, or - for standard input")
	flags.BoolVar(&f.json, "json", false, "print the whole envelope")
	flags.StringArrayVar(&f.limits, "limit", nil, "lower a limit for this run, as `name=value`, such as deadline=5s")
	flags.BoolVarP(&f.yes, "yes", "y", false, "approve a call that asks for it")
	flags.StringVar(&f.each, "each", "", "run once for each line of this JSON Lines `file`, or - for standard input")
	flags.IntVar(&f.jobs, "jobs", 0, "with --each, how many run at once (default: one for each core)")
	flags.BoolVar(&f.attach, "attach", false, "join this terminal to a terminal call")
	command.MarkFlagsMutuallyExclusive("each", "input")
	flags.BoolVar(&f.detach, "detach", false, "leave a run to its worker, and print its id for ael runs")
	command.MarkFlagsMutuallyExclusive("each", "attach", "detach")
	command.MarkFlagsMutuallyExclusive("json", "attach")
}

// A Target is what to run, and how to print what comes of it.
type Target struct {
	run.Callable
	Runner run.Runner
	// AsText prints a result that is text as it is, and not as JSON.
	AsText bool
	// LogsToStdout says that its standard output is a log, to be shown with its standard error.
	LogsToStdout bool
	// OnWorker says that it runs elsewhere, and so can outlive the command.
	OnWorker bool
}

// TargetOf is the target for a declared call.
func TargetOf(c *project.Call, runner run.Runner) Target {
	return Target{Callable: call.Describe(c), Runner: runner, AsText: c.Decode == "text", LogsToStdout: call.LogsToStdout(c), OnWorker: c.On != ""}
}

// NodeTarget is the target for a node.
func NodeTarget(about run.Callable, runner run.Runner) Target {
	return Target{Callable: about, Runner: runner, AsText: about.Result.Resolve().Kind == shape.Text}
}

// Run runs the target on the input that the flags and key=value pairs give.
// Any outcome but ok is returned as its exit code.
func (f *Flags) Run(ctx context.Context, target Target, pairs []string) error {
	request, err := f.request(target, pairs)
	if err != nil {
		return err
	}
	if f.each != "" {
		return f.runEach(ctx, target, *request, pairs)
	}
	base, err := f.readInput(ctx, target.Limits.Narrow(request.Limits).Input)
	if err != nil {
		return err
	}
	out := &printer{Target: target, json: f.json}
	live := run.Live{Events: out.event, WholeResult: true, Approve: f.approver()}
	left := ""
	if request.Detach = f.detach; f.detach {
		live.Events = func(event run.Event) {
			if event.Kind == run.EventAccepted {
				left = string(event.Data)
			}
		}
	}
	var terminal attachment
	if f.attach {
		live = terminal.join(request, live, target.Confirm)
	}
	envelope, err := ask(ctx, target, *request, base, pairs, live)
	terminal.leave()
	if left != "" {
		return f.printID(left)
	}
	if err != nil {
		return err
	}
	locate(envelope, sourceName(f.input), 0)
	if err := out.envelope(envelope, f.attach); err != nil {
		return err
	}
	return exitFor(envelope.Outcome)
}

func (f *Flags) printID(id string) error {
	if f.json {
		id = fmt.Sprintf(`{"id":%q}`, id)
	}
	_, err := fmt.Println(id)
	return err
}

func exitFor(outcome run.Outcome) error {
	if outcome == run.OK {
		return nil
	}
	return cli.Exit(outcome.ExitCode())
}

func (f *Flags) request(target Target, pairs []string) (*run.Request, error) {
	request := &run.Request{Caller: run.CommandLine, Call: target.Name, Traceparent: os.Getenv("TRACEPARENT")}
	for _, limit := range f.limits {
		name, value, _ := strings.Cut(limit, "=")
		if err := request.Limits.Set(name, value); err != nil {
			return nil, err
		}
	}
	for _, pair := range pairs {
		if !strings.Contains(pair, "=") {
			return nil, run.Problemf("", "%q is not key=value", pair).Hintf("give each field as key=value, or a JSON file with --input")
		}
	}
	switch {
	case f.attach && !target.Terminal:
		return nil, run.Problemf("", "%s is not a terminal call", target.Name).Hintf("leave out --attach")
	case f.detach && !target.OnWorker:
		return nil, run.Problemf("", "%s runs on this machine, so it ends with this command", target.Name).
			Hintf("leave out --detach, or declare the call on a worker")
	case f.jobs < 0 || f.jobs > 0 && f.each == "":
		return nil, run.Problemf("", "--jobs takes a number above zero, and goes with --each")
	}
	return request, nil
}

// readInput stops one byte past the limit, which is enough for the run to be refused.
func (f *Flags) readInput(ctx context.Context, limit run.Size) ([]byte, error) {
	if f.input == "" {
		return nil, nil
	}
	return cli.Await(ctx, func() ([]byte, error) {
		file, err := open(f.input)
		if err != nil {
			return nil, err
		}
		defer closeInput(file)
		return io.ReadAll(io.LimitReader(home.Text(file), int64(limit)+1))
	})
}

func open(name string) (*os.File, error) {
	if name == "-" {
		return os.Stdin, nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, run.Problemf("", "cannot read the input: %v", err).Hintf("give the path of a JSON file, or - for standard input")
	}
	return file, nil
}

// closeInput leaves standard input open, so that no pipe is ever given descriptor 0.
func closeInput(file *os.File) {
	if file != os.Stdin {
		_ = file.Close()
	}
}

func sourceName(flag string) string {
	if flag == "-" {
		return "standard input"
	}
	return flag
}

// ask lays the pairs over the base input, and runs it.
func ask(ctx context.Context, target Target, request run.Request, base []byte, pairs []string, live run.Live) (*run.Envelope, error) {
	request.Input = base
	if len(pairs) == 0 || run.Size(len(base)) > target.Limits.Narrow(request.Limits).Input {
		return target.Runner.Run(ctx, &request, live)
	}
	input := target.Input
	if input == nil {
		input = &shape.Shape{Kind: shape.Any} // The run itself says that it takes none.
	}
	var err error
	if request.Input, err = input.FromPairs(base, pairs); err != nil {
		return &run.Envelope{ID: uuid.Must(uuid.NewV7()).String(), Call: target.Name, Outcome: run.BadInput, Error: call.Misfit(err, run.BadInput)}, nil
	}
	envelope, err := target.Runner.Run(ctx, &request, live)
	if err == nil && envelope.Error != nil && strings.HasPrefix(envelope.Error.Position, call.InputPosition) {
		envelope.Error.Position = "" // It is a place in JSON that nobody wrote.
	}
	return envelope, err
}
