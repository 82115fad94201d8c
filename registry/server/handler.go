// Package server serves a [storage.Storage] over the OCI distribution
// protocol, behind tokens, with a page that lists its packs.
package server

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path"

	"cuelabs.dev/go/oci/ociregistry"
	"cuelabs.dev/go/oci/ociregistry/ociserver"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/ael-lang/ael/registry/client"
	"github.com/ael-lang/ael/registry/storage"
)

// maxManifest is the size that the protocol asks registries to accept.
const maxManifest = 4 << 20

// A Registry is the whole of the service, as an [http.Handler].
type Registry struct {
	http.Handler
	storage *storage.Storage
	tokens  Tokens
	log     *slog.Logger
	freed   prometheus.Counter
}

// New returns a registry. With no tokens it is read-only, and open to this machine.
func New(content *storage.Storage, tokens Tokens, log *slog.Logger) *Registry {
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	metric := promauto.With(metrics)
	r := &Registry{storage: content, tokens: tokens, log: log, freed: metric.NewCounter(prometheus.CounterOpts{
		Name: "ael_registry_collected_bytes_total", Help: "Bytes that garbage collection has freed.",
	})}

	guarded := http.NewServeMux()
	guarded.Handle("/v2/", r.conforming(ociserver.New(content, &ociserver.Options{WriteError: r.writeError})))
	guarded.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
	guarded.HandleFunc("GET /{$}", r.servePage)
	routes := http.NewServeMux()
	routes.Handle("/", r.guard(guarded))
	routes.HandleFunc("GET /healthz", r.serveHealth)

	r.Handler = promhttp.InstrumentHandlerCounter(metric.NewCounterVec(prometheus.CounterOpts{
		Name: "ael_registry_requests_total", Help: "Requests answered.",
	}, []string{"method", "code"}), routes)
	r.Handler = promhttp.InstrumentHandlerDuration(metric.NewHistogramVec(prometheus.HistogramOpts{
		Name: "ael_registry_request_seconds", Help: "Time taken to answer a request.",
	}, []string{"method"}), r.Handler)
	return r
}

func (r *Registry) serveHealth(w http.ResponseWriter, _ *http.Request) {
	if r.storage.Check() != nil {
		http.Error(w, "the storage folder cannot be read", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (r *Registry) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
		if err := r.admit(w, request); err != nil {
			r.writeError(w, request, err)
			return
		}
		next.ServeHTTP(w, request)
	})
}

func (r *Registry) admit(w http.ResponseWriter, request *http.Request) error {
	writes := request.Method != http.MethodGet && request.Method != http.MethodHead
	if len(r.tokens) == 0 {
		return admitWithoutTokens(request, writes)
	}
	who, known := r.tokens.identify(request)
	switch {
	case !known:
		w.Header().Set("WWW-Authenticate", `Basic realm="ael-registry"`)
		return ociregistry.ErrUnauthorized
	case !writes:
		return nil
	case !who.mayWrite:
		return fmt.Errorf("%w: the token of %s may only read", ociregistry.ErrDenied, who.name)
	}
	// A browser that has shown the page would send its token with another site's request.
	if err := new(http.CrossOriginProtection).Check(request); err != nil {
		return fmt.Errorf("%w: %w", ociregistry.ErrDenied, err)
	}
	what, limit := "blob", r.storage.MaxBlob()
	if path.Base(path.Dir(request.URL.Path)) == "manifests" {
		what, limit = "manifest", maxManifest
		request.Body = http.MaxBytesReader(w, request.Body, limit)
		r.log.Info("write", "by", who.name, "method", request.Method, "path", request.URL.Path)
	}
	if request.ContentLength > limit {
		return storage.TooLarge(what, limit)
	}
	return nil
}

func admitWithoutTokens(request *http.Request, writes bool) error {
	// Any other name is a web page that has pointed its own domain at this machine.
	if !client.IsLoopback((&url.URL{Host: request.Host}).Hostname()) {
		return fmt.Errorf("%w: with no tokens, this registry answers only to localhost", ociregistry.ErrDenied)
	}
	if writes {
		return fmt.Errorf("%w: this registry is read-only, since it was started without --tokens", ociregistry.ErrDenied)
	}
	return nil
}

// writeError keeps faults of the disk to the log. Any other is the client's,
// and must not be a 5xx, which clients retry.
func (r *Registry) writeError(w http.ResponseWriter, request *http.Request, err error) {
	_, isPath := errors.AsType[*fs.PathError](err)
	_, isLink := errors.AsType[*os.LinkError](err)
	_, hasCode := errors.AsType[ociregistry.Error](err)
	_, hasStatus := errors.AsType[ociregistry.HTTPError](err)
	switch {
	case isPath || isLink:
		r.log.Error("storage failed", "path", request.URL.Path, "error", err)
		err = errors.New("the registry's storage failed, and its log says why")
	case request.Method == http.MethodDelete && errors.Is(err, ociregistry.ErrUnsupported):
		body, _ := ociregistry.MarshalError(err)
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Allow", "GET, HEAD")
		w.WriteHeader(http.StatusMethodNotAllowed)
		_, _ = w.Write(body)
		return
	case !hasCode && !hasStatus:
		err = ociregistry.NewHTTPError(err, http.StatusBadRequest, nil, nil)
	}
	_ = ociregistry.WriteError(w, err) // The client has gone.
}
