package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/serve/host"
	"github.com/ael-lang/ael/schemas/run"
)

// endpointFlags say which pack serves what each flag asks for.
var endpointFlags = []struct {
	host.Endpoint
	usage string
	// shown is how the address is printed, without TLS and with it.
	shown, shownSecure string
}{
	{host.Endpoint{Name: "http", Pack: "server/http", Network: "tcp"}, "serve HTTP, WebSocket and the console at this `address`", "http://%s", "https://%s"},
	{host.Endpoint{Name: "grpc", Pack: "server/grpc", Network: "tcp"}, "serve gRPC at this `address`", "%s", "%s"},
	{host.Endpoint{Name: "mcp", Pack: "server/mcp", Network: "tcp"}, "serve MCP over HTTP at this `address`", "http://%s/mcp", "https://%s/mcp"},
	{host.Endpoint{Name: "socket", Pack: "server/http", Network: "unix"}, "serve a socket at this `path`, for you alone", "%s", "%s"},
	{host.Endpoint{Name: "gateway", Pack: "server/gateway"}, "serve boards on these serial `devices`, as in /dev/ttyUSB0,/dev/ttyACM0@9600", "%s", "%s"},
}

func serveCommand() *cobra.Command {
	var config host.Config
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve the project over HTTP, gRPC, MCP, a socket or serial lines",
		Long: `Serve the project. Callers send "Authorization: Bearer TOKEN". With no callers
declared, the token is $AEL_TOKEN, or one that is made and printed.

Edits to ael.cue take effect at once. SIGTERM or Ctrl-C lets the runs in progress end.`,
		Example: "  ael serve --http 127.0.0.1:8080\n  ael serve --grpc :7443 --tls-cert server.pem --tls-key server.key",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			for _, each := range endpointFlags {
				if each.Address = command.Flag(each.Name).Value.String(); each.Address != "" {
					config.Endpoints = append(config.Endpoints, each.Endpoint)
				}
			}
			if len(config.Endpoints) == 0 {
				return run.Problemf("", "ael serve needs something to serve on").Hintf("add --http 127.0.0.1:8080, or --grpc, --mcp, --socket or --gateway")
			}
			return serveUntilStopped(command, config)
		},
	}
	flags := command.Flags()
	for _, each := range endpointFlags {
		flags.Var(new(once), each.Name, each.usage)
	}
	addTLSFlags(command, &config.TLS)
	flags.BoolVar(&config.BehindProxy, "behind-proxy", false, "listen off loopback without TLS, since a proxy ends it")
	flags.StringSliceVar(&config.AllowedHosts, "allow-host", nil, "a host `name` by which clients reach this server")
	cli.AddDeployment(command)
	addRoomFlags(command, &config, 64)
	return command
}

// once is a flag that refuses a second value, which would replace the first unseen.
type once string

func (o *once) String() string { return string(*o) }
func (o *once) Type() string   { return "string" }

func (o *once) Set(value string) error {
	if *o != "" {
		return errors.New("the flag is given twice")
	}
	*o = once(value)
	return nil
}

func addTLSFlags(command *cobra.Command, files *host.TLS) {
	command.Flags().StringVar(&files.Certificate, "tls-cert", "", "this server's certificate, a PEM `file`")
	command.Flags().StringVar(&files.Key, "tls-key", "", "its key, a PEM `file`")
	command.Flags().StringVar(&files.ClientCA, "tls-ca", "", "know callers by certificates from the authority in this PEM `file`")
}

func addRoomFlags(command *cobra.Command, config *host.Config, mostRuns int) {
	command.Flags().IntVar(&config.Service.MostRuns, "max-runs", mostRuns, "how many runs may be in progress at once")
	command.Flags().IntVar(&config.Service.MostQueued, "max-queued", 256, "how many runs of one tenant may wait for room")
	command.Flags().DurationVar(&config.Drain, "drain", time.Minute, "how long runs may go on after SIGTERM")
}

func serveUntilStopped(command *cobra.Command, config host.Config) error {
	if config.Service.MostRuns < 1 || config.Service.MostQueued < 1 {
		return run.Problemf("", "--max-runs and --max-queued must be at least 1")
	}
	config.Directory, config.Service.Notice = cli.Directory(command), notice
	config.Deployment = cli.Deployment(command)
	config.Hurry = secondSignal(command.Context())
	if config.Ready == nil {
		config.Ready = func(bound []host.Endpoint, token string) { printBound(bound, token, config.TLS.Key != "") }
	}
	// A closed pipe, as after "ael serve | head", must not end the runs in progress.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return host.Serve(command.Context(), config)
}

func secondSignal(ctx context.Context) <-chan struct{} {
	hurry := make(chan struct{})
	context.AfterFunc(ctx, func() {
		// The first may come twice: to the process, and to its group.
		time.Sleep(100 * time.Millisecond)
		again, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		<-again.Done()
		close(hurry)
	})
	return hurry
}

func printBound(bound []host.Endpoint, token string, secure bool) {
	text := ""
	if token != "" {
		text = "token: " + token + "\n"
	}
	for _, flag := range endpointFlags {
		if secure {
			flag.shown = flag.shownSecure
		}
		for _, endpoint := range bound {
			if endpoint.Name == flag.Name {
				text += flag.Name + ": " + fmt.Sprintf(flag.shown, endpoint.Address) + "\n"
			}
		}
	}
	fmt.Println(text + "ready")
}
