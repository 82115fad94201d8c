package main

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/doctor"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/serve/host"
	"github.com/ael-lang/ael/core/serve/workers"
	"github.com/ael-lang/ael/schemas/run"
)

func workerCommand() *cobra.Command {
	var config host.Config
	var address, broker, pool string
	command := &cobra.Command{
		Use:   "worker",
		Short: "Run this project's calls for others",
		Long: `Run this project's calls for those who hold a certificate from --tls-ca, as far
as callers allows. Each call runs here, whatever its "on" says.`,
		Example: "  ael worker --listen :7443 --tls-ca ca.pem --tls-cert gpu1.pem --tls-key gpu1.key\n" +
			"  ael worker --nats tls://nats.example:4222 --pool farm --tls-ca ca.pem --tls-cert gpu1.pem --tls-key gpu1.key",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if config.TLS.ClientCA == "" || config.TLS.Certificate == "" || config.TLS.Key == "" {
				return run.Problemf("", "a worker needs --tls-ca, --tls-cert and --tls-key").Hintf("ael certs makes such files")
			}
			switch {
			case (address == "") == (broker == "") || (broker == "") != (pool == ""):
				return run.Problemf("", "a worker needs one way to be reached").Hintf("give --listen HOST:PORT, or --nats URL and --pool NAME")
			case address != "":
				config.Endpoints = []host.Endpoint{{Pack: "server/grpc", Name: "listen", Network: "tcp", Address: address}}
			default:
				config.Endpoints = []host.Endpoint{
					{Pack: call.RemotePack, Bundled: true, Name: "pool", Address: pool},
					{Pack: call.RemotePack, Name: "nats", Address: broker},
				}
			}
			config.TLS.Mutual, config.Service.IsWorker = true, true
			config.Ready = func(bound []host.Endpoint, _ string) { fmt.Printf("worker: %s\nready\n", bound[0].Address) }
			return serveUntilStopped(command, config)
		},
	}
	command.Flags().StringVar(&address, "listen", "", "take runs at this `address`")
	command.Flags().StringVar(&broker, "nats", "", "take runs from a queue on the NATS server at this `URL`")
	command.Flags().StringVar(&pool, "pool", "", "with --nats, the `name` of the pool to join")
	addTLSFlags(command, &config.TLS)
	addRoomFlags(command, &config, max(8, 2*runtime.NumCPU()))
	return command
}

func examineCommand() *cobra.Command {
	return &cobra.Command{
		Use:    doctor.WorkersCommand,
		Hidden: true,
		RunE: func(command *cobra.Command, _ []string) error {
			p, err := project.Load(command.Context(), cli.Directory(command))
			if err != nil {
				return err
			}
			var declared workers.Workers
			defer declared.Close()
			var findings []doctor.Finding
			for _, name := range slices.Sorted(maps.Keys(p.Workers)) {
				ctx, stop := context.WithTimeout(command.Context(), 15*time.Second)
				finding := doctor.Finding{Name: name, Available: true}
				if err := declared.Examine(ctx, p, name); err != nil {
					finding.Available, finding.Problem = false, run.AsProblem(err, run.Unavailable)
				}
				stop()
				findings = append(findings, finding)
			}
			return printJSON(findings)
		},
	}
}
