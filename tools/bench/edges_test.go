package bench

import (
	"crypto/tls"
	"fmt"
	"net"
	"path/filepath"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/ael-lang/ael/e2e/rig"
)

// Each side makes this many requests in turn, so that what starts them counts for little.
const edgeRequests = 4000

const edgeSource = `
edge e(Job) -> Job { mode: request; }
node far(job: Job) -> Job { return job; }
agent echo(input: Job) -> Job {
    connect e to far;
    var job = input;
    for _ in range(%d) { job = e.request(job); }
    return job;
}`

const edgeDeclarations = `
#Job: {id: string, n: int}
expose: ["echo"]
deployments: together: {}
deployments: process: place: far: "process"
deployments: network: place: far: {address: %q, tls: {ca: "certs/ca.pem", cert: "certs/worker.pem", key: "certs/worker.key"}}`

func BenchmarkEdge(b *testing.B) {
	p := rig.New(b, map[string]string{"ael.cue": fmt.Sprintf(edgeDeclarations, anyPort), "main.ael": fmt.Sprintf(edgeSource, edgeRequests)}, "server/http")
	p.Must("certs")
	p.Write("ael.cue", fmt.Sprintf(edgeDeclarations, p.Start("host", "far", "--deployment", "network").Printed["host"]))
	baseline := unaryCalls(b, filepath.Join(p.Dir, "certs"))
	for _, row := range []struct {
		name, deployment string
		target           float64
	}{{"in one process", "together", 0.1}, {"between processes", "process", 1}, {"over the network", "network", 4}} {
		ours := echoing(row.name, overHTTP(b, p.Serve("--http", anyPort, "--deployment", row.deployment)), []byte(`{"id":"c-1","n":7}`))
		comparison{name: fmt.Sprintf("Edge, %s: %d requests", row.name, edgeRequests), rounds: 11, target: row.target, ours: ours, baseline: baseline}.run(b)
	}
}

// unaryCalls asks a server in this process for its health, which is as little as a call can do.
func unaryCalls(b *testing.B, certs string) side {
	pair, err := tls.LoadX509KeyPair(filepath.Join(certs, "worker.pem"), filepath.Join(certs, "worker.key"))
	must(b, err)
	listener, err := net.Listen("tcp", anyPort)
	must(b, err)
	server := grpc.NewServer(grpc.Creds(credentials.NewServerTLSFromCert(&pair)))
	healthpb.RegisterHealthServer(server, health.NewServer())
	go func() { _ = server.Serve(listener) }()
	b.Cleanup(server.Stop)
	trust, err := credentials.NewClientTLSFromFile(filepath.Join(certs, "ca.pem"), "")
	must(b, err)
	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(trust))
	must(b, err)
	b.Cleanup(func() { conn.Close() })
	client := healthpb.NewHealthClient(conn)
	return side{"unary gRPC with TLS", func() (err error) {
		for i := 0; i < edgeRequests && err == nil; i++ {
			_, err = client.Check(b.Context(), &healthpb.HealthCheckRequest{})
		}
		return err
	}}
}
