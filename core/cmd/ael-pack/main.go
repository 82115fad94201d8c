// Command ael-pack carries out "ael pack". It is apart from ael because it
// links the OCI and signing libraries.
package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/schemas/run"
)

func main() {
	pack := &cobra.Command{
		Use:   "pack",
		Short: "Add, list, verify and publish packs",
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return command.Help()
			}
			return run.Problemf("", "there is no command %q", "ael pack "+args[0]).Hintf("see ael pack --help")
		},
	}
	addGroup(pack, "Using packs:", addCommand(), installCommand(), removeCommand(), listCommand(),
		searchCommand(), updateCommand(), verifyCommand(), mirrorCommand())
	addGroup(pack, "Writing packs:", inDirectory(newCommand(), testCommand(), keygenCommand(), publishCommand())...)
	pack.AddCommand(installBundledCommand())
	cli.Main(cli.Root(buildCommand(), pack))
}

func addGroup(parent *cobra.Command, title string, commands ...*cobra.Command) {
	parent.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		parent.AddCommand(command)
	}
}

// inDirectory makes -C the working directory, for commands that use no project.
func inDirectory(commands ...*cobra.Command) []*cobra.Command {
	for _, command := range commands {
		command.PreRunE = enterDirectory
	}
	return commands
}

func enterDirectory(command *cobra.Command, _ []string) error {
	return os.Chdir(cmp.Or(cli.Directory(command), "."))
}

// arguments wants between least and most of them, and otherwise shows the usage.
func arguments(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		cause := "is missing an argument"
		if len(args) > most {
			cause = "was given too many arguments"
		} else if len(args) >= least {
			return nil
		}
		return run.Problemf("", "%s %s", command.CommandPath(), cause).Hintf("usage: %s", command.UseLine())
	}
}
