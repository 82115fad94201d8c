// Command mcp is the server/mcp pack: each call is a tool.
package main

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/ael-lang/ael/schemas/sdk/channel"
	"github.com/ael-lang/ael/schemas/sdk/channel/web"
)

func main() { channel.Main(serve) }

func serve(ctx context.Context, host *channel.Host) error {
	if len(host.Listeners) == 0 {
		// One client cannot keep two processors busy, and waking the second costs each call more than it gives.
		runtime.GOMAXPROCS(1)
	}
	group, ctx := errgroup.WithContext(ctx)
	if host.Stdin != nil {
		group.Go(func() error { return serveStdio(ctx, host) })
	}
	for _, listener := range host.Listeners {
		server := web.Server{Handler: newEndpoint(ctx, host), TLS: listener.TLS, Hosts: host.AllowedHosts}
		group.Go(func() error { return server.Serve(ctx, listener) })
	}
	return group.Wait()
}
