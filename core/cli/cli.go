// Package cli is what ael's commands share: the root flags, finding the
// project, and turning an error into a message and an exit code.
//
// The commands live in several binaries, so that a call does not pay for
// libraries that only other commands need. Users see one command, ael.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/schemas/run"
)

// Version is set when a release is built.
var Version = "0.1.0"

// Root returns the ael command with these subcommands.
func Root(commands ...*cobra.Command) *cobra.Command {
	root := &cobra.Command{
		Use:           "ael",
		Short:         "Run the programs you already have as typed, confined tools",
		Version:       Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringP("directory", "C", "", "use the project in this `folder`")
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return run.Problemf("", "%v", err).Hintf("see %s --help", command.CommandPath())
	})
	root.AddCommand(commands...)
	return root
}

// Directory is the value of -C, or empty.
func Directory(command *cobra.Command) string {
	return command.Flag("directory").Value.String()
}

// Destination is a path that the command was told to write. A relative one starts at the folder of -C.
func Destination(command *cobra.Command, path string) string {
	if dir := Directory(command); dir != "" && !filepath.IsAbs(path) {
		return filepath.Join(dir, path)
	}
	return path
}

// An Exit is an error that has been printed already, and only sets the exit code.
type Exit int

func (e Exit) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// Main runs the command and exits. Its context ends on Ctrl-C, SIGTERM or SIGHUP.
func Main(root *cobra.Command) {
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // It is under nohup.
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)
	var outputLost atomic.Bool
	// A reader that has stalled must not keep ael from ending.
	unwatch := context.AfterFunc(ctx, func() {
		for ; ; time.Sleep(100 * time.Millisecond) {
			abandonIfStuck(1, func() { outputLost.Store(true) })
			abandonIfStuck(2, func() {})
		}
	})
	err := root.ExecuteContext(ctx)
	if unwatch(); outputLost.Load() {
		err = run.Problemf(run.Cancelled, "stopped while standard output was full, so what it holds is cut short")
	}
	if err == nil {
		os.Exit(0)
	}
	stop()
	if exit, ok := errors.AsType[Exit](err); ok {
		os.Exit(int(exit))
	}
	PrintError(os.Stderr, err)
	os.Exit(run.AsProblem(err, "").Outcome.ExitCode())
}

// Await reads input, and gives up when ctx ends, which a read from a keyboard or a pipe would not.
func Await(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
	var input []byte
	done := make(chan error, 1)
	go func() {
		var err error
		input, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return input, err
	case <-ctx.Done():
		return nil, run.Problemf(run.Cancelled, "stopped while waiting for input")
	}
}

// PrintError prints err, or each of the errors joined in it.
func PrintError(w io.Writer, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok { // Only the outermost join is a list of faults.
		for _, each := range joined.Unwrap() {
			PrintError(w, each)
		}
		return
	}
	PrintProblem(w, "", run.AsProblem(err, ""))
}

// PrintProblem prints the place, the cause and the next step. The subject,
// which may be empty, is the call that the problem is about.
func PrintProblem(w io.Writer, subject string, problem *run.Problem) {
	var heading []string
	for _, part := range []string{problem.Position, subject, string(problem.Outcome)} {
		if part != "" {
			heading = append(heading, part)
		}
	}
	if len(heading) == 0 {
		heading = []string{"ael"}
	}
	if problem.Outcome == "" {
		fmt.Fprintf(w, "%s: %s\n", strings.Join(heading, ": "), problem.Message)
	} else {
		fmt.Fprintf(w, "%s\n", strings.Join(heading, ": "))
		printIndented(w, "cause: ", problem.Message)
	}
	printIndented(w, "", problem.Excerpt)
	printIndented(w, "", problem.Trace)
	printIndented(w, "hint: ", problem.Hint)
}

func printIndented(w io.Writer, label, text string) {
	if text == "" {
		return
	}
	indent := "\n  " + strings.Repeat(" ", len(label))
	fmt.Fprintf(w, "  %s%s\n", label, strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", indent))
}
