// Command remote lets ael run calls on a worker, or on a pool of workers.
// On a worker, it is also the channel that joins a pool.
//
// It only carries requests. What to do when a link is lost is decided in the core.
package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/rpc"
	"github.com/ael-lang/ael/schemas/sdk"
	"github.com/ael-lang/ael/schemas/sdk/channel"
	pb "github.com/ael-lang/ael/schemas/sdk/remotepb"
)

func main() {
	sdk.Serve(func(server *grpc.Server, broker *plugin.GRPCBroker) {
		pb.RegisterRemoteServer(server, &remote{broker: broker})
		channel.Register(server, broker, work)
	})
}

type remote struct {
	pb.UnimplementedRemoteServer
	broker *plugin.GRPCBroker
}

func (r *remote) Open(_ context.Context, worker *pb.Worker) (*pb.Opened, error) {
	way, err := wayTo(worker)
	if err != nil {
		return nil, rpc.Status(err)
	}
	listener, err := r.broker.Accept(worker.GetRunner())
	if err != nil {
		return nil, err
	}
	go func() { _ = rpc.PrivateServer(worker.GetLinkKey(), newCarrier(way)).Serve(listener) }() // It ends with the pack.
	one, direct := way.(*peer)
	if !direct {
		return &pb.Opened{}, nil
	}
	lines, err := r.broker.Accept(r.broker.NextId())
	if err != nil {
		return nil, err
	}
	go rpc.AcceptLines(lines, worker.GetLinkKey(), one.join)
	return &pb.Opened{LinesNetwork: lines.Addr().Network(), LinesAddress: lines.Addr().String()}, nil
}

func wayTo(worker *pb.Worker) (way, error) {
	pair, err := tls.X509KeyPair(worker.GetCertificate(), worker.GetKey())
	if err != nil {
		return nil, run.Problemf("", "cannot use tls.cert and tls.key: %v", err).Hintf("they are a matching pair of PEM files, with no passphrase")
	}
	secure := &tls.Config{RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS13}
	// It is shown even to a worker that asks for another authority's, so that the refusal names the cause.
	secure.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	if !secure.RootCAs.AppendCertsFromPEM(worker.GetCa()) {
		return nil, run.Problemf("", "tls.ca holds no certificate").Hintf("give it the authority's PEM file")
	}
	if worker.GetAddress() != "" {
		return newPeer(worker.GetAddress(), secure)
	}
	b, err := connect(worker.GetBroker(), worker.GetPool(), pair, worker.GetCa())
	if err != nil {
		return nil, err
	}
	return newPool(b, secure)
}
