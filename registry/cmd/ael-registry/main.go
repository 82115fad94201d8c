// Command ael-registry is a private OCI registry for packs, stored in a folder.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/registry/server"
	"github.com/ael-lang/ael/registry/storage"
	"github.com/ael-lang/ael/schemas/run"
)

type options struct {
	dir, tokens string
	maxBlob     run.Size
	endpoint    server.Endpoint
	grace       time.Duration
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := command().ExecuteContext(ctx)
	stop()
	if err == nil {
		return
	}
	problem := run.AsProblem(err, "")
	fmt.Fprintf(os.Stderr, "ael-registry: %v\n", problem)
	if problem.Hint != "" {
		fmt.Fprintf(os.Stderr, "  hint: %s\n", problem.Hint)
	}
	os.Exit(run.ExitUsage)
}

func command() *cobra.Command {
	var o options
	root := &cobra.Command{
		Use: "ael-registry --dir FOLDER", Short: "Serve a private registry of packs",
		Args: cobra.NoArgs, SilenceErrors: true, SilenceUsage: true,
		RunE: func(command *cobra.Command, _ []string) error { return o.serve(command.Context()) },
	}
	root.CompletionOptions.DisableDefaultCmd = true
	root.PersistentFlags().StringVar(&o.dir, "dir", "", "keep the packs in this `folder`")
	flags := root.Flags()
	flags.StringVar(&o.endpoint.Address, "listen", "127.0.0.1:5000", "listen on this `address`")
	flags.StringVar(&o.tokens, "tokens", "", "a `file` with lines of NAME read|write TOKEN; without it, read-only on loopback")
	flags.StringVar(&o.endpoint.CertFile, "tls-cert", "", "serve TLS with the certificate in this `file`")
	flags.StringVar(&o.endpoint.KeyFile, "tls-key", "", "the certificate's private key `file`")
	flags.BoolVar(&o.endpoint.BehindProxy, "behind-proxy", false, "allow plain HTTP off loopback, since a proxy adds TLS")
	flags.TextVar(&o.maxBlob, "max-size", new(run.Size(pack.MaxProgramSize)), "refuse a blob past this `size`")

	gc := &cobra.Command{
		Use: "gc --dir FOLDER", Short: "Remove what interrupted publishes left, now",
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return o.collect() },
	}
	gc.Flags().DurationVar(&o.grace, "grace", server.Grace, "spare what is newer than this")
	root.AddCommand(gc)
	return root
}

func (o *options) open() (*storage.Storage, error) {
	if o.dir == "" {
		return nil, run.Problemf("", "--dir is missing").Hintf("name the folder to keep the packs in, such as --dir /srv/packs")
	}
	return storage.Open(o.dir, int64(o.maxBlob))
}

func (o *options) serve(ctx context.Context) error {
	tokens, err := o.readTokens()
	if err != nil {
		return err
	}
	content, err := o.open()
	if err != nil {
		return err
	}
	registry := server.New(content, tokens, slog.New(slog.NewTextHandler(os.Stderr, nil)))
	listener, url, err := registry.Listen(o.endpoint)
	if err != nil {
		return err
	}
	if len(tokens) == 0 {
		url += " (read-only, since there are no tokens)"
	}
	fmt.Println("listening on", url)
	return registry.Serve(ctx, listener)
}

func (o *options) readTokens() (server.Tokens, error) {
	if o.tokens == "" {
		return nil, nil
	}
	file, err := os.Open(o.tokens)
	if err != nil {
		return nil, run.Problemf("", "%v", err).Hintf("give --tokens a file with lines of NAME read|write TOKEN")
	}
	defer file.Close()
	return server.ParseTokens(o.tokens, file)
}

func (o *options) collect() error {
	if _, err := os.Stat(o.dir); o.dir != "" && err != nil {
		return err
	}
	content, err := o.open()
	if err != nil {
		return err
	}
	collected, err := content.Collect(o.grace)
	if err == nil {
		fmt.Printf("removed %d files, %d bytes\n", collected.Files, collected.Bytes)
	}
	return err
}
