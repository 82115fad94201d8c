package client

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/retry"

	"github.com/ael-lang/ael/schemas/run"
)

// A registry that neither sends nor takes a byte for this long is given up on.
const stallTimeout = 30 * time.Second

// These bound listings that a registry might never end.
const (
	maxNames = 100_000
	maxPages = 100
)

type remoteRegistry struct {
	address string
	// prefix is the address's path, such as "team/", which comes before each pack's name.
	prefix   string
	registry *remote.Registry
}

func openRemote(address string) (Registry, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.RawQuery != "" || (parsed.Scheme != "https" && parsed.Scheme != "http") {
		return nil, run.Problemf("", "the registry's address is not valid").
			Hintf("write https://HOST, with a port or a path if need be, or the path of a folder")
	}
	if parsed.User != nil {
		return nil, run.Problemf("", "the address of %s has credentials in it", parsed.Host).Hintf("put them in $%s, as TOKEN@%s", TokenVariable, hostAndPort(parsed))
	}
	if err := checkEncrypted(parsed); err != nil {
		return nil, err
	}
	registry, err := remote.NewRegistry(parsed.Host)
	if err != nil {
		return nil, run.Problemf("", "%q is not a registry's host: %v", parsed.Host, err)
	}
	credential, err := credentialFor(parsed)
	if err != nil {
		return nil, err
	}
	registry.PlainHTTP = parsed.Scheme == "http"
	registry.TagListMaxPages, registry.ReferrerListMaxPages = maxPages, maxPages
	// Registries without the referrers API often forbid deleting, too.
	registry.SkipReferrersGC = true
	registry.Client = &auth.Client{
		Client:     &http.Client{Transport: &retry.Transport{Base: encryptedOnly{newTransport()}, Policy: retryPolicy}},
		Header:     http.Header{"User-Agent": {"ael"}},
		Cache:      auth.NewCache(),
		Credential: credential,
	}
	prefix := strings.TrimPrefix(strings.Trim(parsed.Path, "/")+"/", "/")
	return &remoteRegistry{address: strings.TrimRight(address, "/"), prefix: prefix, registry: registry}, nil
}

func (r *remoteRegistry) String() string { return r.address }

func (r *remoteRegistry) Repository(name string) (Repository, error) {
	repository, err := r.registry.Repository(context.Background(), r.prefix+name)
	if err != nil {
		return nil, err
	}
	return repository.(*remote.Repository), nil
}

func (r *remoteRegistry) Names(ctx context.Context) ([]string, error) {
	var names []string
	seen := 0
	err := r.registry.Repositories(ctx, "", func(page []string) error {
		if seen += max(len(page), 1); seen > maxNames {
			return fmt.Errorf("it lists more than %d repositories", maxNames)
		}
		for _, repository := range page {
			if name, found := strings.CutPrefix(repository, r.prefix); found {
				names = append(names, name)
			}
		}
		return nil
	})
	return names, err
}

// IsLoopback reports whether a host is this machine, judging by its name alone.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

func checkEncrypted(address *url.URL) error {
	if address.Scheme == "https" || IsLoopback(address.Hostname()) {
		return nil
	}
	return run.Problemf("", "plain HTTP works only on loopback, and %s is not", address.Host).Hintf("serve the registry with TLS, and use https://%s", address.Host)
}

// encryptedOnly holds redirects and token services to the same rule as the address.
type encryptedOnly struct{ http.RoundTripper }

func (e encryptedOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := checkEncrypted(request.URL); err != nil {
		return nil, err
	}
	return e.RoundTripper.RoundTrip(request)
}

// retryPolicy tries again when a registry is busy, but waits for a silent one only once.
func retryPolicy() retry.Policy {
	return &retry.GenericPolicy{
		Backoff: retry.DefaultBackoff, MaxWait: 3 * time.Second, MaxRetry: 3,
		Retryable: func(response *http.Response, err error) (bool, error) {
			if err != nil {
				return false, err
			}
			return retry.DefaultPredicate(response, nil)
		},
	}
}

func newTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return impatientConn{conn}, nil
	}
	return transport
}

type impatientConn struct{ net.Conn }

func (c impatientConn) Read(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTimeout)) // On a closed connection, the read fails as well.
	return c.Conn.Read(data)
}

func (c impatientConn) Write(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTimeout))
	return c.Conn.Write(data)
}
