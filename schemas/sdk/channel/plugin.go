package channel

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/hashicorp/go-plugin"

	"github.com/ael-lang/ael/schemas/run/rpc"
	pb "github.com/ael-lang/ael/schemas/sdk/channel/channelpb"
)

type packSide struct {
	pb.UnimplementedChannelServer
	serve  ServeFunc
	broker *plugin.GRPCBroker
}

func (p *packSide) Serve(stream pb.Channel_ServeServer) error {
	config, err := stream.Recv()
	if err != nil {
		return err
	}
	// A service manager signals every process of the service, not only ael.
	ctx, drain := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer drain()
	go func() {
		if _, err := stream.Recv(); !errors.Is(err, io.EOF) && ctx.Err() == nil {
			os.Exit(1) // The core is gone, so nobody else will end this process.
		}
		drain()
	}()

	conn, err := p.broker.DialWithOptions(config.GetRunner(), rpc.PrivateDialOptions(config.GetLinkKey())...)
	if err != nil {
		return err
	}
	defer conn.Close()
	host, bound, err := bind(config)
	if err != nil {
		return rpc.Status(err)
	}
	defer host.close()
	host.Runner = rememberIdentities(stream.Context(), rpc.NewPrivateClient(conn))
	host.Lines = rpc.LineSocket{Network: config.GetLines().GetNetwork(), Address: config.GetLines().GetAddress(), Key: config.GetLinkKey()}
	host.meter = pb.NewMeterClient(conn)
	host.Ready = sync.OnceFunc(func() {
		_ = stream.Send(bound) // It fails only if the core is gone.
	})
	if len(host.Settings) == 0 {
		host.Ready()
	}
	return rpc.Status(p.serve(ctx, host))
}
