package main

import (
	"context"
	"fmt"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/lang/node"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/core/serve/host"
	"github.com/ael-lang/ael/schemas/run"
)

func hostCommand() *cobra.Command {
	var config host.Config
	var address string
	command := &cobra.Command{
		Use:   "host NAME --deployment D",
		Short: "Serve a component that a deployment places on the network",
		Long: `Serve the edges that lead to a node or agent, and nothing else, to those who hold a
certificate from the authority. The address and the TLS files are the deployment's, unless flags name others.`,
		Example: "  ael host score --deployment prod\n  ael host score --deployment prod --listen :7443 --tls-cert scores.pem --tls-key scores.key",
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) != 1 || cli.Deployment(command) == "" {
				return run.Problemf("", "ael host needs a component and a deployment").Hintf("write ael host NAME --deployment D")
			}
			config.Component, config.TLS.Mutual, config.Service.IsHost = args[0], true, true
			config.Endpoints = []host.Endpoint{{Pack: node.HostPack, Bundled: true, Name: "listen", Network: "tcp", Address: address}}
			config.Ready = func(bound []host.Endpoint, _ string) { fmt.Printf("host: %s\nready\n", bound[0].Address) }
			return serveUntilStopped(command, config)
		},
	}
	command.Flags().StringVar(&address, "listen", "", "take values at this `address`")
	cli.AddDeployment(command)
	addTLSFlags(command, &config.TLS)
	addRoomFlags(command, &config, 1024)
	return command
}

// componentCommand is the process of a component that is isolated or placed in one.
func componentCommand() *cobra.Command {
	return &cobra.Command{
		Use:    node.ApartCommand,
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		Run: func(command *cobra.Command, args []string) {
			// A read that does not block lets one thread both take a value and handle it.
			_ = syscall.SetNonblock(syscall.Stdin, true)
			node.ServeApart(args[0], os.NewFile(uintptr(syscall.Stdin), "stdin"), os.Stdout, func(p *project.Project, options serve.Options) (func(), error) {
				options.Notice = notice
				local, err := host.Open(context.WithoutCancel(command.Context()), p, options)
				if err != nil {
					return nil, err
				}
				return local.Close, nil
			})
		},
	}
}
