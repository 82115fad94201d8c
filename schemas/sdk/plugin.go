package sdk

import (
	"context"
	"os"
	"runtime"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
)

// Protocol is the version of the pack protocols that this package speaks.
const Protocol = 1

// Handshake is the go-plugin handshake of every kind of pack.
var Handshake = plugin.HandshakeConfig{
	ProtocolVersion:  Protocol,
	MagicCookieKey:   "AEL_PACK",
	MagicCookieValue: "started by ael",
}

// Serve runs a pack of any kind until ael ends it. register adds its gRPC
// services. Through the broker, it can dial services that ael offers.
func Serve(register func(*grpc.Server, *plugin.GRPCBroker), options ...grpc.ServerOption) {
	if runtime.GOOS != "linux" { // There the kernel ends a pack with its parent.
		go endWithParent()
	}
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: Handshake,
		Plugins:         plugin.PluginSet{pluginName: &services{register: register}},
		GRPCServer:      func(own []grpc.ServerOption) *grpc.Server { return grpc.NewServer(append(own, options...)...) },
		Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Error}),
	})
}

func endWithParent() {
	for parent := os.Getppid(); os.Getppid() == parent; {
		time.Sleep(time.Second)
	}
	os.Exit(1)
}

// A Link is the host's end of the connection to a pack.
type Link struct {
	Conn   *grpc.ClientConn
	Broker *plugin.GRPCBroker
}

// ClientConfig is the host's side of the handshake. The caller adds how to start the pack.
func ClientConfig() *plugin.ClientConfig {
	return &plugin.ClientConfig{
		HandshakeConfig:  Handshake,
		Plugins:          plugin.PluginSet{pluginName: &services{}},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		SkipHostEnv:      true,
		Logger:           hclog.NewNullLogger(),
	}
}

// Connect starts the pack of a client that was made from [ClientConfig].
func Connect(client *plugin.Client) (Link, error) {
	protocol, err := client.Client()
	if err != nil {
		return Link{}, err
	}
	link, err := protocol.Dispense(pluginName)
	if err != nil {
		return Link{}, err
	}
	return link.(Link), nil
}

const pluginName = "pack"

type services struct {
	plugin.NetRPCUnsupportedPlugin
	register func(*grpc.Server, *plugin.GRPCBroker)
}

func (s *services) GRPCServer(broker *plugin.GRPCBroker, server *grpc.Server) error {
	s.register(server, broker)
	return nil
}

func (*services) GRPCClient(_ context.Context, broker *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return Link{Conn: conn, Broker: broker}, nil
}
