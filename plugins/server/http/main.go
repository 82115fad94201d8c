// Command http is the server/http pack: calls over HTTP, WebSocket and a socket.
package main

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/ael-lang/ael/schemas/sdk/channel"
	"github.com/ael-lang/ael/schemas/sdk/channel/web"
)

func main() { channel.Main(serve) }

func serve(ctx context.Context, host *channel.Host) error {
	group, ctx := errgroup.WithContext(ctx)
	api := newAPI(ctx, host)
	defer api.conversations.Wait()
	for _, listener := range host.Listeners {
		group.Go(func() error {
			if listener.Owner {
				return api.serveSocket(listener)
			}
			server := web.Server{Handler: api.routes(), TLS: listener.TLS, Hosts: host.AllowedHosts}
			return server.Serve(ctx, listener)
		})
	}
	return group.Wait()
}
