package main

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/packs/author"
	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/sign/keyid"
)

func newCommand() *cobra.Command {
	var dir string
	command := &cobra.Command{
		Use:   "new REGISTRY/NAME",
		Short: "Start a pack: a Go module that builds and passes its tests",
		Args:  arguments(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir = cmp.Or(dir, path.Base(args[0]))
			if err := author.New(args[0], dir, author.SDK{Dir: filepath.Join(home.Share(), "sdk"), Version: cli.Version}); err != nil {
				return err
			}
			fmt.Printf("wrote %s in %s, as a pack for Perl\nnext: edit %s, then run: ael pack test %[2]s\n", args[0], dir, filepath.Join(dir, "main.go"))
			return nil
		},
	}
	command.Flags().StringVar(&dir, "dir", "", "write into this `folder` (default: the last part of the name)")
	return command
}

func testCommand() *cobra.Command {
	test := author.Test{Report: func(check string, err error) {
		if err == nil {
			fmt.Println("ok  ", check)
			return
		}
		fmt.Println("FAIL", check)
		for line := range strings.Lines(err.Error()) {
			fmt.Println("    ", strings.TrimRight(line, "\n"))
		}
	}}
	command := &cobra.Command{
		Use:   "test [FOLDER]",
		Short: "Build a pack, check that it conforms, and make its example's calls",
		Args:  arguments(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			test.Dir = append(args, ".")[0]
			return test.Run(command.Context())
		},
	}
	command.Flags().BoolVar(&test.Unconfined, "unconfined", false, "on a host that cannot confine, make the example's calls all the same")
	return command
}

func keygenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "keygen NAME",
		Short: "Write the signing keys NAME.key and NAME.pub",
		Long:  "Write the signing keys NAME.key and NAME.pub, in cosign's form.\nThe password comes from $" + author.PasswordVariable + ", or else from the terminal.",
		Args:  arguments(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			id, err := author.Keygen(args[0])
			if err == nil {
				fmt.Printf("wrote %[1]s.key, to keep secret, and %[1]s.pub, to hand out (key %s)\n", args[0], keyid.Short(id))
			}
			return err
		},
	}
}

func publishCommand() *cobra.Command {
	p := author.Publication{Building: func(platform string) { fmt.Fprintln(os.Stderr, "building for", platform) }}
	command := &cobra.Command{
		Use:     "publish [FOLDER] --version VERSION --key FILE --to URL|FOLDER",
		Short:   "Build a pack, sign it and upload it",
		Example: "  ael pack publish ruby --version 1.0.0 --key acme.key --to https://packs.acme.example \\\n    --platform linux/amd64,linux/arm64",
		Args:    arguments(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := needFlags(command, "version", "key", "to"); err != nil {
				return err
			}
			p.Dir = append(args, ".")[0]
			published, err := author.Publish(command.Context(), p)
			if err == nil {
				fmt.Printf("published %s %s to %s (signed by %s)\ndigest %s\n", published.Name, p.Version, p.To, keyid.Short(published.Signer), published.Digest)
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&p.Version, "version", "", "the `version`, such as 1.0.0; it can never be changed")
	flags.StringVar(&p.KeyFile, "key", "", "sign with the private key in this `file`")
	flags.StringVar(&p.To, "to", "", "upload to this registry `address` or folder")
	flags.StringSliceVar(&p.Platforms, "platform", []string{pack.ThisPlatform}, "build for each of these `OS/ARCH`")
	return command
}

func needFlags(command *cobra.Command, names ...string) error {
	for _, name := range names {
		if value := command.Flag(name).Value.String(); value == "" {
			return run.Problemf("", "%s needs --%s", command.CommandPath(), name).Hintf("usage: %s", command.UseLine())
		}
	}
	return nil
}
