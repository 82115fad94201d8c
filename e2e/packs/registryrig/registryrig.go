// Package registryrig runs real registries on loopback, for tests and benchmarks.
package registryrig

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/registry/client"
	"github.com/ael-lang/ael/registry/packtest"
)

// The tokens of a registry from [Start].
const (
	WriteToken = "token-to-write"
	ReadToken  = "token-to-read"
)

// A Registry is a running server, which is killed when the test ends.
type Registry struct {
	// Host has the port in it.
	URL, Host string
	Process   *exec.Cmd
}

// Start runs ael-registry on a folder. This process, and those it starts, get
// the write token, both from the environment and from Docker's store.
func Start(t testing.TB, dir string, args ...string) *Registry {
	t.Helper()
	r, scratch := StartApart(t, dir, args...), t.TempDir()
	config := fmt.Sprintf(`{"auths": {%q: {"username": "ci", "password": %q}}}`, r.Host, WriteToken)
	packtest.Check(os.WriteFile(filepath.Join(scratch, "config.json"), []byte(config), 0o600))
	t.Setenv("DOCKER_CONFIG", scratch)
	t.Setenv(client.TokenVariable, WriteToken+"@"+r.Host)
	return r
}

// StartApart is like [Start], but gives nobody a token, so its test may be parallel.
func StartApart(t testing.TB, dir string, args ...string) *Registry {
	t.Helper()
	tokens := filepath.Join(t.TempDir(), "tokens.txt")
	packtest.Check(os.WriteFile(tokens, []byte("ci write "+WriteToken+"\nlaptop read "+ReadToken+"\n"), 0o600))
	args = append([]string{"--dir", dir, "--tokens", tokens, "--listen", "127.0.0.1:0"}, args...)
	return start(t, exec.Command(filepath.Join(rig.Prefix(), "bin", "ael-registry"), args...))
}

// StartDocker runs Debian's docker-registry, which has no referrers API and needs no token.
func StartDocker(t testing.TB) *Registry {
	t.Helper()
	program, dir := rig.Need(t, "docker-registry"), t.TempDir()
	config := fmt.Sprintf("version: 0.1\nstorage: {filesystem: {rootdirectory: %q}}\nhttp: {addr: '127.0.0.1:0'}\n", dir)
	packtest.Check(os.WriteFile(filepath.Join(dir, "config.yml"), []byte(config), 0o600))
	return start(t, exec.Command(program, "serve", filepath.Join(dir, "config.yml")))
}

var listening = regexp.MustCompile(`listening on (https?://)?(127\.0\.0\.1:\d+)`)

func start(t testing.TB, command *exec.Cmd) *Registry {
	t.Helper()
	output := packtest.Must(command.StdoutPipe())
	command.Stderr = command.Stdout
	packtest.Check(command.Start())
	r := &Registry{Process: command}
	t.Cleanup(r.Kill)
	var said strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); {
		fmt.Fprintln(&said, lines.Text())
		if found := listening.FindStringSubmatch(lines.Text()); found != nil {
			r.URL, r.Host = cmp.Or(found[1], "http://")+found[2], found[2]
			go func() { _, _ = io.Copy(io.Discard, output) }() // It ends when the server does.
			return r
		}
	}
	t.Fatalf("%s did not start:\n%s", command.Path, &said)
	return nil
}

// Kill ends the server with no warning.
func (r *Registry) Kill() {
	_ = r.Process.Process.Kill() // It may have been killed before.
	_ = r.Process.Wait()
}

// Declare is the line of ael.cue that makes a location the registry "acme".
func Declare(location, keyFile string) string {
	return fmt.Sprintf("registries: acme: {url: %q, key: %q}\n", location, keyFile)
}

// BundledProgram is the bytes of one of the official packs, to publish under another name.
func BundledProgram(name string) []byte {
	return packtest.Must(os.ReadFile(filepath.Join(rig.Checkout(), "build", "packs", name)))
}
