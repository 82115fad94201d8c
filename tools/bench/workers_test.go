package bench

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/e2e/workers/workerrig"
)

// remoteEcho calls echo over HTTP, on a server that sends it to a worker or a pool of one.
func remoteEcho(b *testing.B, name string, pool bool) side {
	certs, home := b.TempDir(), scorer(b, "execution/process", "server/grpc")
	home.Must("certs", "--dir", certs)
	var where string
	if pool {
		url := "tls://" + workerrig.StartBrokers(b, certs, 1)[0].Address
		workerrig.StartWorker(home, certs, "--max-runs", "16", "--nats", url, "--pool", "farm")
		where = fmt.Sprintf(`nats: %q, pool: "farm"`, url)
	} else {
		where = fmt.Sprintf("address: %q", workerrig.StartWorker(home, certs, "--max-runs", "16", "--listen", anyPort).Printed["worker"])
	}
	caller := scorer(b, "execution/remote", "server/http")
	declared, err := os.ReadFile(filepath.Join(caller.Dir, "ael.cue"))
	must(b, err)
	caller.Write("ael.cue", fmt.Sprintf(`%s
calls: echo: on: "far"
workers: far: {%s, tls: {ca: "%[3]s/ca.pem", cert: "%[3]s/caller.pem", key: "%[3]s/caller.key"}}`, declared, where, certs))
	return echoing(name, overHTTP(b, caller.Serve("--http", anyPort)), claim(100))
}

func BenchmarkRemote(b *testing.B) {
	const row = "Remote"
	sshd, err := exec.LookPath("sshd")
	if err != nil {
		notMeasured(row, "there is no sshd on PATH; install OpenSSH's server")
		return
	}
	comparison{name: row, rounds: 200, target: 0.5, ours: remoteEcho(b, "a worker", false), baseline: overSSH(b, sshd)}.run(b)
}

// overSSH runs cat through an sshd of its own, on a connection that is kept open.
func overSSH(b *testing.B, sshd string) side {
	dir := b.TempDir()
	key := filepath.Join(dir, "key")
	must(b, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).Run())
	free, err := net.Listen("tcp", anyPort)
	must(b, err)
	_, port, _ := net.SplitHostPort(free.Addr().String())
	free.Close()
	start := func(command *exec.Cmd) *rig.Output {
		log := &rig.Output{}
		command.Stderr = log
		must(b, command.Start())
		b.Cleanup(func() {
			_ = command.Process.Kill()
			_, _ = command.Process.Wait()
		})
		return log
	}
	if os.Getuid() == 0 {
		must(b, os.MkdirAll("/run/sshd", 0o755))
	}
	// With a home of its own, no start-up file of the user's shell counts against OpenSSH.
	start(exec.Command(sshd, "-De", "-f", os.DevNull, "-h", key, "-o", "ListenAddress=127.0.0.1:"+port, "-o", "AuthorizedKeysFile="+key+".pub",
		"-o", "StrictModes=no", "-o", "PasswordAuthentication=no", "-o", "KbdInteractiveAuthentication=no", "-o", "PidFile=none",
		"-o", "SetEnv=HOME="+dir)).Await(b, "Server listening")
	shared := filepath.Join(dir, "shared")
	ssh := func(args ...string) *exec.Cmd {
		return exec.Command("ssh", append([]string{
			"-F", os.DevNull, "-i", key, "-p", port, "-S", shared, "-o", "BatchMode=yes", "-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=" + os.DevNull,
		}, args...)...)
	}
	start(ssh("-M", "-N", "127.0.0.1"))
	rig.Eventually(b, "ssh shares its connection", func() bool { return ssh("-O", "check", "127.0.0.1").Run() == nil })
	return piping("OpenSSH, shared connection", ssh("127.0.0.1", "/bin/cat"), claim(100))
}

func BenchmarkRemotePool(b *testing.B) {
	compareThroughput(b, "Remote, pool: 16 clients", remoteEcho(b, "a pool", true), remoteEcho(b, "one direct worker", false), 16, 500, 0.5)
}
