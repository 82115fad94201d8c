package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/box/wire"
	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/schemas/run"
)

// Delegated returns a command that a helper carries out, with its own flags,
// help and completion.
func Delegated(helper, name, short string) *cobra.Command {
	command := &cobra.Command{
		Use:                name,
		Short:              short,
		DisableFlagParsing: true,
		RunE:               func(*cobra.Command, []string) error { return HandOver(helper) },
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			_ = HandOver(helper) // It returns only if the helper is missing.
			return nil, cobra.ShellCompDirectiveError
		},
	}
	command.SetHelpFunc(func(command *cobra.Command, _ []string) {
		PrintError(command.ErrOrStderr(), HandOver(helper))
	})
	return command
}

// HandOver replaces this process with a helper that gets the same arguments.
// It returns only if that fails.
func HandOver(helper string) error {
	defer wire.RelaxTimers()()
	path := home.Helper(helper)
	err := replaceProcess(path, os.Args[1:])
	return run.Problemf("", "cannot start %s: %v", path, err).Hintf("install ael again with make install")
}
