// Package workerrig starts workers and real NATS servers on loopback.
package workerrig

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
)

// StartWorker starts "ael worker" with the files that a plain "ael certs" made in a folder.
func StartWorker(home *rig.Project, certs string, args ...string) *rig.Server {
	return home.Start(append([]string{
		"worker", "--drain", "10s", "--tls-ca", certs + "/ca.pem", "--tls-cert", certs + "/worker.pem", "--tls-key", certs + "/worker.key",
	}, args...)...)
}

// NATSServer builds the pinned nats-server, unless Go has it cached.
var NATSServer = sync.OnceValues(func() (string, error) {
	build := exec.Command("go", "tool", "-modfile=tools/tools.mod", "-n", "nats-server")
	build.Dir, build.Env, build.Stderr = rig.Checkout(), append(build.Environ(), "CGO_ENABLED=0"), os.Stderr
	path, err := build.Output()
	return strings.TrimSpace(string(path)), err
})

// A Broker is one NATS server with JetStream, which wants a client certificate.
type Broker struct {
	Address string
	config  string
	process *exec.Cmd
	t       testing.TB
}

// StartBrokers starts one server, or a cluster.
func StartBrokers(t testing.TB, certs string, count int) []*Broker {
	t.Helper()
	brokers, routes := make([]*Broker, count), make([]string, count)
	for i := range routes {
		routes[i] = freeAddress(t)
	}
	for i := range brokers {
		dir := t.TempDir()
		b := &Broker{Address: freeAddress(t), config: filepath.Join(dir, "nats.conf"), t: t}
		config := fmt.Sprintf(`server_name: n%d, listen: %q, jetstream: {store_dir: %q}
tls: {verify: true, timeout: 20, ca_file: "%[4]s/ca.pem", cert_file: "%[4]s/worker.pem", key_file: "%[4]s/worker.key"}
`, i, b.Address, dir, certs)
		if count > 1 {
			config += fmt.Sprintf(`cluster: {name: test, listen: %q, routes: ["nats://%s"]}`, routes[i], strings.Join(routes, `", "nats://`))
		} else {
			config += "cluster: {name: alone}" // A leaf node too has such a name, and no cluster.
		}
		if err := os.WriteFile(b.config, []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
		b.start()
		t.Cleanup(b.kill)
		brokers[i] = b
	}
	return brokers
}

var ports struct {
	sync.Mutex
	last int
}

// freeAddress looks below the ports that the system hands out, so that no
// connection takes one while its server is down.
func freeAddress(t testing.TB) string {
	ports.Lock()
	defer ports.Unlock()
	for range 1000 {
		ports.last++
		address := fmt.Sprintf("127.0.0.1:%d", 10000+(os.Getpid()*100+ports.last)%20000)
		if listener, err := net.Listen("tcp", address); err == nil {
			listener.Close()
			return address
		}
	}
	t.Fatal("found no free port")
	return ""
}

func (b *Broker) start() {
	path, err := NATSServer()
	if err != nil {
		b.t.Fatalf("build nats-server: %v", err)
	}
	log := &rig.Output{}
	b.process = exec.Command(path, "--config", b.config)
	b.process.Stderr = log
	if err := b.process.Start(); err != nil {
		b.t.Fatal(err)
	}
	log.Await(b.t, "Server is ready")
}

func (b *Broker) kill() {
	_ = b.process.Process.Kill()
	_ = b.process.Wait()
}

// Crash kills the server, and starts it again.
func (b *Broker) Crash() {
	b.kill()
	b.start()
}

// Forget is Crash with the loss of all that it had stored.
func (b *Broker) Forget() {
	b.kill()
	if err := os.RemoveAll(filepath.Join(filepath.Dir(b.config), "jetstream")); err != nil {
		b.t.Fatal(err)
	}
	b.start()
}
