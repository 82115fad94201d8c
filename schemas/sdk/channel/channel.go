// Package channel is what a channel pack imports. It hides go-plugin, binds
// the addresses that ael was asked to serve, and hands over a [run.Runner].
//
// A channel only translates: who may call what, what is reported and what an
// outcome means are decided behind the Runner.
package channel

import (
	"context"
	"crypto/tls"
	"io"
	"net"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/rpc"
	"github.com/ael-lang/ael/schemas/sdk"
	pb "github.com/ael-lang/ael/schemas/sdk/channel/channelpb"
)

// A ServeFunc serves the host's listeners or its standard input and output.
//
// When ctx ends it drains: it takes no new work, answers what it has, and
// returns. So runs must not be made under ctx. Returning earlier is an error
// that ael prints, except at the end of standard input.
type ServeFunc func(ctx context.Context, host *Host) error

// A Host is what ael gives a channel.
type Host struct {
	// Runner answers Identify from memory, so it may be asked for each request.
	Runner run.Runner
	// Lines has an address if ael is a worker or a host, and leads callers' lines to it.
	Lines rpc.LineSocket
	// Listeners are bound already, and closed when the ServeFunc returns.
	Listeners []Listener
	// Settings are the values of flags that only the channel understands, by
	// their names. If there are any, it calls Ready once it has opened what they name.
	Settings map[string]string
	Ready    func()
	// TLS, unless nil, is the server's own, and ClientCA the PEM of the authority that it trusts.
	TLS      *tls.Config
	ClientCA []byte
	// Room is how many runs may be in progress at once.
	Room int
	// Stdin and Stdout are nil unless the channel is to serve ael's own user on them.
	Stdin  io.Reader
	Stdout io.Writer
	// BehindProxy says that something in front ends TLS.
	BehindProxy bool
	// AllowedHosts are names that clients may use, beyond the listeners' own addresses.
	AllowedHosts []string
	// Project is the name of the project's folder, and Version is ael's.
	Project, Version string

	meter pb.MeterClient
}

// A Listener is one bound address.
type Listener struct {
	net.Listener
	// Name is the flag that asked for it: "http", "socket", "grpc" or "mcp".
	Name string
	// TLS, unless nil, is for the channel to apply. It checks client certificates.
	TLS *tls.Config
	// Owner says that only ael's own user can connect.
	Owner bool
}

// Main is the whole of a channel pack's main function.
func Main(serve ServeFunc) {
	sdk.Serve(func(server *grpc.Server, broker *plugin.GRPCBroker) { Register(server, broker, serve) })
}

// Register is for a pack that is more than a channel, and so calls [sdk.Serve] itself.
func Register(server *grpc.Server, broker *plugin.GRPCBroker, serve ServeFunc) {
	pb.RegisterChannelServer(server, &packSide{serve: serve, broker: broker})
}
