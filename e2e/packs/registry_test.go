package packs

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/creack/pty"
	"oras.land/oras-go/v2/registry"

	"github.com/ael-lang/ael/e2e/packs/registryrig"
	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/registry/client"
	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/registry/packtest"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/sign"
)

// A relay stands before a registry. It counts requests, and can stop a large
// download halfway, and then run a function.
type relay struct {
	*httptest.Server
	requests atomic.Int64
	halfway  atomic.Pointer[func()]
}

func newRelay(t *testing.T, r *registryrig.Registry) *relay {
	relay := &relay{}
	proxy := httputil.NewSingleHostReverseProxy(packtest.Must(url.Parse(r.URL)))
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.ModifyResponse = func(response *http.Response) error {
		if halfway := relay.halfway.Load(); halfway != nil && response.ContentLength > 1<<20 {
			response.Body = io.NopCloser(io.MultiReader(io.LimitReader(response.Body, response.ContentLength/2), pause(*halfway)))
		}
		return nil
	}
	relay.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		relay.requests.Add(1)
		request.SetBasicAuth("relay", registryrig.ReadToken)
		proxy.ServeHTTP(w, request)
	}))
	t.Cleanup(relay.Close)
	return relay
}

type pause func()

func (p pause) Read([]byte) (int, error) {
	p()
	return 0, io.ErrUnexpectedEOF
}

func publishedBehindRelay(t *testing.T) (*relay, *rig.Project) {
	r := registryrig.Start(t, t.TempDir())
	signer, key := packtest.NewKey(t)
	execPack("1.0.0").Publish(t, r.URL, signer)
	relay := newRelay(t, r)
	return relay, user(t, relay.URL, key)
}

func TestAnInterruptedDownloadLeavesNoPack(t *testing.T) {
	relay, p := publishedBehindRelay(t)
	relay.halfway.Store(new(func() {}))
	wantRefusal(t, p.Run("pack", "add", "acme/exec"), run.Unavailable, "truncated")
	wantNothingAdded(t, p)

	killed := make(chan struct{})
	relay.halfway.Store(new(func() { <-killed }))
	add := p.Command("pack", "add", "acme/exec")
	packtest.Check(add.Start())
	rig.Eventually(t, "the download has begun", func() bool {
		staged := stored(p, "staging")
		return len(staged) == 1 && packtest.Must(os.Stat(staged[0])).Size() > 0
	})
	packtest.Check(add.Process.Kill())
	_ = add.Wait()
	close(killed)
	wantNothingAdded(t, p)
	wantRefusal(t, p.Run("call", "greet"), run.Unavailable, "ael pack add acme/exec")

	relay.halfway.Store(nil)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			// Each call may launch the pack while the others are still installing it.
			for _, args := range [][]string{{"pack", "add", "acme/exec"}, {"call", "greet"}} {
				if result := p.Run(args...); result.Code != 0 {
					t.Errorf("ael %q: %s", args, result.Stderr)
				}
			}
		})
	}
	group.Wait()
	p.Must("pack", "verify")
}

func TestAnInstalledPackNeedsNoRegistry(t *testing.T) {
	relay, p := publishedBehindRelay(t)
	p.Must("pack", "add", "acme/exec")
	before := relay.requests.Load()
	for _, command := range []string{"verify", "install", "list"} {
		p.Must("pack", command)
	}
	wantGreeting(t, p)
	if after := relay.requests.Load(); before == 0 || after != before {
		t.Errorf("there were %d requests to add it, and %d afterwards", before, after-before)
	}
	relay.Close()
	wantRefusal(t, p.Run("pack", "update"), run.Unavailable, "cannot reach")
}

func TestATerminalShowsProgress(t *testing.T) {
	_, p := publishedBehindRelay(t)
	add := p.Command("pack", "add", "acme/exec")
	terminal := packtest.Must(pty.StartWithSize(add, &pty.Winsize{Rows: 24, Cols: 100}))
	defer terminal.Close()
	shown, _ := io.ReadAll(terminal) // A terminal ends with an error.
	if err := add.Wait(); err != nil || !strings.Contains(string(shown), "MiB / ") || !strings.Contains(string(shown), "added acme/exec") {
		t.Errorf("%v: it showed %q", err, shown)
	}
}

func TestTokensAndTLS(t *testing.T) {
	dir := t.TempDir()
	r := registryrig.Start(t, dir)
	signer, key := packtest.NewKey(t)
	packtest.Pack{Name: "acme/exec", Version: "1.0.0"}.Publish(t, r.URL, signer)
	r.Kill()

	cert, certKey := loopbackCertificate(t)
	r = registryrig.Start(t, dir, "--tls-cert", cert, "--tls-key", certKey)
	p := user(t, r.URL, key)
	wantRefusal(t, p.Run("pack", "add", "acme/exec"), run.Unavailable, "SSL_CERT_FILE")
	t.Setenv("SSL_CERT_FILE", cert)

	p.Env = []string{client.TokenVariable + "="}
	p.Must("pack", "add", "acme/exec") // The token is in Docker's store.
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	wantRefusal(t, p.Run("pack", "update"), run.Denied, client.TokenVariable+"=TOKEN@"+r.Host)
	p.Env = []string{client.TokenVariable + "=" + registryrig.ReadToken + "@" + r.Host}
	p.Must("pack", "update")
	wantRefusal(t, p.Run("pack", "mirror", "--to", r.URL+"/copy"), run.Denied, "may only read")
}

func loopbackCertificate(t *testing.T) (certFile, keyFile string) {
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	write := func(kind string, data []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		packtest.Check(os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data}), 0o600))
		return path
	}
	return write("CERTIFICATE", donor.Certificate().Raw), write("PRIVATE KEY", packtest.Must(x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)))
}

func TestKillingTheRegistryLosesNothingAndShowsNoHalfPack(t *testing.T) {
	dir, source := t.TempDir(), t.TempDir()
	signer, _ := packtest.NewKey(t)
	local := packtest.Repository(source, "acme/exec")
	var acknowledged []string
	// Each round is killed one write later, until a publish gets through.
	for cut := int64(1); len(acknowledged) == 0; cut++ {
		version := fmt.Sprintf("1.0.%d", cut)
		index := packtest.Pack{Name: "acme/exec", Version: version}.Publish(t, source, signer)
		r := registryrig.Start(t, dir)
		var requests atomic.Int64
		kill := sync.OnceFunc(r.Kill)
		proxy := httputil.NewSingleHostReverseProxy(packtest.Must(url.Parse(r.URL)))
		proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusGone) }
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.Method == http.MethodPut && requests.Add(1) == cut {
				defer kill()
			}
			request.SetBasicAuth("relay", registryrig.WriteToken)
			proxy.ServeHTTP(w, request)
		}))
		signatures := packtest.Must(pack.Signatures(t.Context(), local, index))
		if err := client.Copy(t.Context(), local, packtest.Repository(front.URL, "acme/exec"), index, version, signatures); err == nil {
			acknowledged = append(acknowledged, version)
		} else if cut > 20 {
			t.Fatal(err)
		}
		kill()
		front.Close()
	}

	after := packtest.Repository(registryrig.Start(t, dir).URL, "acme/exec")
	listed := packtest.Must(registry.Tags(t.Context(), after))
	if !slices.Contains(listed, acknowledged[0]) || slices.Contains(listed, "1.0.1") {
		t.Errorf("%v was acknowledged, and %v are listed", acknowledged, listed)
	}
	for _, version := range listed {
		index := packtest.Must(after.Resolve(t.Context(), version))
		verified := packtest.Must(pack.Fetch(t.Context(), after, index, "acme/exec", version, []sign.Key{signer.Public}))
		packtest.Check(verified.CopyProgram(t.Context(), io.Discard, after))
	}
}
