package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/serve/certs"
	"github.com/ael-lang/ael/schemas/run"
)

func certsCommand() *cobra.Command {
	var dir string
	var workers, callers []string
	var days int
	command := &cobra.Command{
		Use:   "certs",
		Short: "Make an authority, and certificates for workers and their callers",
		Long: `Make NAME.pem and NAME.key for each worker and caller, signed by ca.pem and
ca.key in the same folder, which are made if they are not there. No file is replaced.

With no names, it makes a worker for this machine and a caller, named so.`,
		Example: "  ael certs --worker gpu1=gpu1.example,10.0.0.7 --caller ci",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if _, err := project.Folder(cli.Directory(command)); err != nil {
				return err
			}
			if days < 1 || days > 3650 {
				return run.Problemf("", "--days must be from 1 to 3650")
			}
			if len(workers)+len(callers) == 0 {
				workers, callers = []string{"worker=localhost,127.0.0.1,::1"}, []string{"caller"}
			}
			var holders []certs.Holder
			for _, worker := range workers {
				name, hosts, _ := strings.Cut(worker, "=")
				holders = append(holders, certs.Holder{Name: name, Hosts: strings.Split(cmp.Or(hosts, name), ",")})
			}
			for _, name := range callers {
				holders = append(holders, certs.Holder{Name: name})
			}
			written, err := certs.Make(cli.Destination(command, dir), holders, time.Duration(days)*24*time.Hour)
			for _, path := range written {
				fmt.Println("wrote", path)
			}
			return err
		},
	}
	command.Flags().StringVar(&dir, "dir", "certs", "the `folder` of the authority and the new files")
	command.Flags().StringArrayVar(&workers, "worker", nil, "make a worker's certificate, as `NAME=HOST,HOST`, or just its host")
	command.Flags().StringArrayVar(&callers, "caller", nil, "make the certificate of the caller with this `name`")
	command.Flags().IntVar(&days, "days", 365, "how long the certificates are good for")
	return command
}
