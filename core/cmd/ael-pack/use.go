package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/chat"
	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/packs/install"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/registry/client"
	"github.com/ael-lang/ael/schemas/run"
)

// inProject runs a command's body in the project that -C or the working directory names.
func inProject(body func(context.Context, *install.Project, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		p, err := install.Open(command.Context(), cli.Directory(command))
		if err != nil {
			return err
		}
		p.Progress = progressBar()
		return body(command.Context(), p, args)
	}
}

func addCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "add [NAME[@VERSIONS]...]",
		Short:   "Verify and install packs, by default those that ael.cue needs, and pin them in ael.lock",
		Example: "  ael pack add execution/python server/mcp\n  ael pack add acme/ruby@^1.2",
		RunE: inProject(func(ctx context.Context, p *install.Project, names []string) (err error) {
			if len(names) == 0 {
				if names, err = neededPacks(ctx, p.Dir); err != nil {
					return err
				}
			}
			return printChanges(p.Add(ctx, names))
		}),
	}
}

// neededPacks are those of the project's calls, toolchains, models and their servers.
func neededPacks(ctx context.Context, dir string) (names []string, err error) {
	p, err := project.Load(ctx, dir)
	if err != nil {
		return nil, err
	}
	for _, c := range slices.Concat(p.Calls, slices.Collect(maps.Values(p.Toolchains)), slices.Collect(maps.Values(p.Servers))) {
		names = append(names, call.PackOf(c))
	}
	if len(p.Servers) > 0 {
		names = append(names, chat.ServerPack)
	}
	for _, model := range p.Models {
		names = append(names, model.Pack)
	}
	if len(names) == 0 {
		return nil, run.Problemf("", "%s needs no pack yet", project.FileName).Hintf("name the packs to add; ael pack search lists them")
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), nil
}

func updateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "update [NAME...]",
		Short: "Move packs to the newest version in the range they were added with",
		RunE: inProject(func(ctx context.Context, p *install.Project, names []string) error {
			return printChanges(p.Update(ctx, names))
		}),
	}
}

func removeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME...",
		Short: "Take packs out of ael.lock",
		Args:  arguments(1, math.MaxInt),
		RunE: inProject(func(ctx context.Context, p *install.Project, names []string) error {
			return printChanges(p.Remove(ctx, names))
		}),
	}
}

func installCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "install",
		Short: "Install what ael.lock pins, and repair damaged copies",
		Args:  arguments(0, 0),
		RunE: inProject(func(ctx context.Context, p *install.Project, _ []string) error {
			statuses, err := p.Install(ctx)
			return printStatuses(statuses, err, func(status install.Status) {
				if status.Fetched {
					fmt.Printf("installed %s %s (%s)\n", status.Name, status.Version, origin(status.Locked))
				} else {
					fmt.Printf("%s %s is already installed\n", status.Name, status.Version)
				}
			})
		}),
	}
}

func verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify [NAME...]",
		Short: "Check the signatures and bytes of installed packs, offline",
		RunE: inProject(func(ctx context.Context, p *install.Project, names []string) error {
			statuses, err := p.Verify(ctx, names)
			return printStatuses(statuses, err, func(status install.Status) {
				fmt.Printf("verified %s %s (%s)\n", status.Name, status.Version, origin(status.Locked))
			})
		}),
	}
}

func listCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "list",
		Short: "List the packs in ael.lock",
		Args:  arguments(0, 0),
		RunE: inProject(func(_ context.Context, p *install.Project, _ []string) error {
			statuses, err := p.List()
			if err != nil {
				return err
			}
			for _, status := range statuses {
				if status.State == install.Unusable {
					cli.PrintError(os.Stderr, status.Err)
				}
			}
			if asJSON {
				return printJSON(statuses)
			}
			if len(statuses) == 0 {
				fmt.Fprintln(os.Stderr, noPacks)
			}
			return printTable(statuses, func(status install.Status) []string {
				return []string{status.Name, status.Version, status.State, origin(status.Locked)}
			})
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func searchCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "search [WORD...]",
		Short: "Find packs in the bundled registry and the declared ones",
		RunE: func(command *cobra.Command, words []string) error {
			p, err := install.OpenIfAny(command.Context(), cli.Directory(command))
			if err != nil {
				return err
			}
			listings, err := p.Search(command.Context(), words)
			if asJSON {
				return errors.Join(printJSON(listings), err)
			}
			if len(listings) == 0 && err == nil {
				fmt.Fprintln(os.Stderr, "no pack matches")
			}
			return errors.Join(err, printTable(listings, func(listing install.Listing) []string {
				return []string{listing.Name, listing.Version, listing.Description}
			}))
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func mirrorCommand() *cobra.Command {
	var location string
	var command *cobra.Command
	command = &cobra.Command{
		Use:     "mirror [NAME[@VERSIONS]...] --to FOLDER|URL",
		Short:   "Copy packs with their signatures, by default those that ael.lock pins",
		Example: "  ael pack mirror --to /media/usb/packs\n  ael pack mirror acme/ruby@1.0.0 --to https://packs.lab.example",
		PreRunE: func(command *cobra.Command, _ []string) error { return needFlags(command, "to") },
		RunE: inProject(func(ctx context.Context, p *install.Project, names []string) error {
			if err := enterDirectory(command, nil); err != nil {
				return err
			}
			to, err := client.Open(location)
			if err != nil {
				return err
			}
			return p.Mirror(ctx, names, to, func(name, version string) { fmt.Printf("mirrored %s %s to %s\n", name, version, to) })
		}),
	}
	command.Flags().StringVar(&location, "to", "", "copy to this folder or registry `address`")
	return command
}

func installBundledCommand() *cobra.Command {
	return &cobra.Command{
		Use:    packs.InstallBundledCommand + " NAME",
		Hidden: true,
		Args:   arguments(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := install.Bundled(command.Context(), args[0]); err != nil {
				return errors.Join(cli.Exit(1), printJSON(run.AsProblem(err, "")))
			}
			return nil
		},
	}
}
