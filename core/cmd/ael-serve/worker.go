package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/serve/host"
	"github.com/ael-lang/ael/schemas/run"
)

func workerCommand() *cobra.Command {
	var config host.Config
	var address string
	command := &cobra.Command{
		Use:   "worker",
		Short: "Run this project's calls for others",
		Long: `Run this project's calls for those who hold a certificate from --tls-ca, as far
as callers allows. Each call runs here, whatever its "on" says.`,
		Example: "  ael worker --listen :7443 --tls-ca ca.pem --tls-cert gpu1.pem --tls-key gpu1.key",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if config.TLS.ClientCA == "" || config.TLS.Certificate == "" || config.TLS.Key == "" {
				return run.Problemf("", "a worker needs --tls-ca, --tls-cert and --tls-key").Hintf("ael certs makes such files")
			}
			if address == "" {
				return run.Problemf("", "a worker needs a way to be reached").Hintf("add --listen HOST:PORT")
			}
			config.Endpoints = []host.Endpoint{{Pack: "server/grpc", Name: "listen", Network: "tcp", Address: address}}
			config.TLS.Mutual, config.Service.IsWorker = true, true
			config.Ready = func(bound []host.Endpoint, _ string) { fmt.Printf("worker: %s\nready\n", bound[0].Address) }
			return serveUntilStopped(command, config)
		},
	}
	command.Flags().StringVar(&address, "listen", "", "take runs at this `address`")
	addTLSFlags(command, &config.TLS)
	addRoomFlags(command, &config, max(8, 2*runtime.NumCPU()))
	return command
}
