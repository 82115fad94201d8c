package host

import (
	"context"
	"crypto/rand"
	"net"
	"path/filepath"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/ael-lang/ael/core/packs/launch"
	"github.com/ael-lang/ael/core/scratch"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/rpc"
)

// admitFollowers serves the Runner on a private socket, so that [Local.Follow] in another
// process sees output that is never written to disk. The records say where, and with which key.
func (l *Local) admitFollowers() (stop func(), err error) {
	folder, remove, err := scratch.Make(launch.ShortTempFolder())
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", filepath.Join(folder, "runner"))
	if err != nil {
		remove()
		return nil, err
	}
	key := rand.Text()
	server := rpc.PrivateServer(key, l.Service)
	go func() { _ = server.Serve(listener) }() // It ends with stop.
	l.store.SetAddress(key + " " + listener.Addr().String())
	return func() {
		server.Stop()
		remove()
	}, nil
}

// Follow passes on a run's events to ael's own user until it ends, wherever it runs. Its record then says how.
func (l *Local) Follow(ctx context.Context, id string, events func(run.Event)) {
	if key, socket, served := strings.Cut(l.store.AddressOf(ctx, id), " "); served {
		link, err := grpc.NewClient("passthrough:///runner", append(rpc.PrivateDialOptions(key), grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, "unix", socket)
			}))...)
		if err == nil {
			defer link.Close()
			// If the server cannot be reached, as in another container, or dies, the records still tell.
			if _, err := rpc.NewClient(link).Attach(ctx, run.CommandLine, id, run.Live{Events: events}); err == nil {
				events = nil
			}
		}
	}
	_, _ = l.Attach(ctx, run.CommandLine, id, run.Live{Events: events})
}
