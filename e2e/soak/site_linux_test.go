package soak

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/e2e/workers/workerrig"
)

// The network is the test's own, so these are free.
const (
	httpAddress   = "127.0.0.1:7001"
	grpcAddress   = "127.0.0.1:7002"
	mcpAddress    = "127.0.0.1:7003"
	workerAddress = "127.0.0.1:7004"
)

var tenants = []string{"acme", "birch", "cedar"}

func tokenOf(tenant string) string { return "the-soak-token-of-" + tenant }

// A site is one project, with its server, its workers and their clients.
type site struct {
	*rig.Project
	t *testing.T
	// disk is a small file system, with $AEL_HOME and the folder that "save" writes to.
	disk, temp, socket string
	// board is the far end of the gateway's line.
	board, device *os.File
	broker        *workerrig.Broker
	servers       map[string]*rig.Server
	mounts        string
	clients       clients

	serial     atomic.Int64
	mutex      sync.Mutex
	exchanges  []*exchange
	keys       map[string]int
	upsets     []upset
	complaints int
}

func newSite(t *testing.T) *site {
	s := &site{Project: rig.New(t, map[string]string{"ledger/effects": ""}), t: t, keys: map[string]int{}, servers: map[string]*rig.Server{}}
	s.disk, s.temp, s.socket = s.path("disk"), t.TempDir(), filepath.Join(t.TempDir(), "socket")
	check(t, os.Mkdir(s.disk, 0o755))
	const forPacks, forEachRecord = 256 << 20, 4 << 10
	size := forPacks + forEachRecord**rate*int(length.Seconds())
	check(t, syscall.Mount("soak", s.disk, "tmpfs", 0, "size="+strconv.Itoa(size)))
	t.Cleanup(func() { _ = syscall.Unmount(s.disk, syscall.MNT_DETACH) })
	check(t, os.Mkdir(s.path("disk/out"), 0o755))
	s.Home, s.Life, s.Env = s.path("disk/home"), *length+10*time.Minute, []string{"TMPDIR=" + s.temp}
	for _, tenant := range tenants {
		s.Env = append(s.Env, "TOKEN_"+tenant+"="+tokenOf(tenant))
	}
	var err error
	s.board, s.device, err = pty.Open()
	check(t, err)
	_, err = term.MakeRaw(int(s.device.Fd()))
	check(t, err)

	s.Must("certs")
	s.broker = workerrig.StartBrokers(t, s.path("certs"), 1)[0]
	for _, name := range []string{"ael.cue", "work.ael", "work.sh", "work.py"} {
		s.Write(name, strings.NewReplacer("@BROKER@", s.broker.Address, "@DEVICE@", s.device.Name()).Replace(read("testdata/"+name)))
	}
	s.Must("pack", "add", "execution/process", "execution/python", "execution/remote", "server/http", "server/grpc", "server/mcp", "server/gateway")
	s.mounts = read("/proc/self/mountinfo")
	for _, name := range []string{"worker", "pool1", "pool2", "server"} {
		s.start(name)
	}
	_, err = io.ReadFull(s.board, make([]byte, len("\n"+`{"ref":null,"event":"reset"}`+"\n")))
	check(t, err)
	s.connect()
	s.tryEveryRoute()
	return s
}

func (s *site) start(name string) {
	switch name {
	case "server":
		s.servers[name] = s.Serve("--http", httpAddress, "--grpc", grpcAddress, "--mcp", mcpAddress,
			"--socket", s.socket, "--gateway", s.device.Name(), "--deployment", "split")
	case "worker":
		s.servers[name] = workerrig.StartWorker(s.Project, s.path("certs"), "--listen", workerAddress)
	default:
		s.servers[name] = workerrig.StartWorker(s.Project, s.path("certs"), "--nats", "tls://"+s.broker.Address, "--pool", "farm")
	}
}

// stop drains each server, which must then end well.
func (s *site) stop() {
	s.clients.close()
	var disk syscall.Statfs_t
	check(s.t, syscall.Statfs(s.disk, &disk))
	s.t.Logf("%d of %d MiB of the disk are free", int64(disk.Bfree)*disk.Bsize>>20, int64(disk.Blocks)*disk.Bsize>>20)
	for _, name := range []string{"server", "worker", "pool1", "pool2"} {
		server := s.servers[name]
		_ = server.Command.Process.Signal(syscall.SIGTERM)
		<-server.Exited
		s.wantNoPanic(name)
		if !server.Command.ProcessState.Success() {
			s.complain(name + " ended with " + server.Command.ProcessState.String())
		}
	}
}

func (s *site) wantNoPanic(name string) {
	if log := s.servers[name].Log.String(); strings.Contains(log, "goroutine ") {
		s.complain(name + " panicked:\n" + log)
	}
}

// complain fails the test, and prints only the first faults of many.
func (s *site) complain(faults ...string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, fault := range faults {
		if s.complaints++; s.complaints <= 40 {
			s.t.Errorf("%.3000s", fault)
		}
	}
}

func (s *site) path(name string) string { return filepath.Join(s.Dir, name) }

func read(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}
