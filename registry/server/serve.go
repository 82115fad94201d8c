package server

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/ael-lang/ael/schemas/run"
)

// Grace is how long an unfinished publish is kept from garbage collection.
const Grace = 24 * time.Hour

const (
	collectEvery = time.Hour
	drainTimeout = 10 * time.Second
)

// An Endpoint is where and how a registry listens.
type Endpoint struct {
	Address           string
	CertFile, KeyFile string
	// BehindProxy says that something else adds TLS.
	BehindProxy bool
}

// Listen returns a listener and its URL. It refuses an endpoint that would
// show packs to strangers, or have tokens cross a network in the clear.
func (r *Registry) Listen(at Endpoint) (net.Listener, string, error) {
	address, err := net.ResolveTCPAddr("tcp", at.Address)
	if err != nil {
		return nil, "", run.Problemf("", "cannot listen on %q: %v", at.Address, err).Hintf("write --listen as HOST:PORT, such as 127.0.0.1:5000")
	}
	encrypted := at.CertFile != "" || at.KeyFile != ""
	switch {
	case len(r.tokens) == 0 && (at.BehindProxy || !address.IP.IsLoopback()):
		return nil, "", run.Problemf("", "with no tokens, the registry listens on loopback only, and not behind a proxy").Hintf("add --tokens FILE, or use --listen 127.0.0.1:5000")
	case !encrypted && !at.BehindProxy && !address.IP.IsLoopback():
		return nil, "", run.Problemf("", "%s is not loopback, and without TLS tokens would be sent in the clear", at.Address).
			Hintf("add --tls-cert and --tls-key, or --behind-proxy if a proxy adds TLS")
	}
	var certificate tls.Certificate
	if encrypted {
		if certificate, err = at.readPair(); err != nil {
			return nil, "", run.Problemf("", "cannot load the certificate: %v", err).Hintf("give both --tls-cert and --tls-key, as PEM files")
		}
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, "", run.Problemf("", "%v", err).Hintf("choose another address with --listen")
	}
	if !encrypted {
		return listener, "http://" + listener.Addr().String(), nil
	}
	config := &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	return tls.NewListener(listener, config), "https://" + listener.Addr().String(), nil
}

// Serve answers requests until the context ends, and then lets them finish.
func (r *Registry) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: r, ErrorLog: slog.NewLogLogger(r.log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Hour, WriteTimeout: time.Hour,
		IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	// The first collection is soon, or a registry that is restarted often would have none.
	for collect := time.After(time.Minute); ; collect = time.After(collectEvery) {
		select {
		case err := <-failed:
			return err
		case <-collect:
			r.collect()
		case <-ctx.Done():
			draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
			defer cancel()
			if server.Shutdown(draining) != nil {
				return server.Close()
			}
			return nil
		}
	}
}

func (r *Registry) collect() {
	if len(r.tokens) == 0 {
		return // Read-only means that too.
	}
	collected, err := r.storage.Collect(Grace)
	r.freed.Add(float64(collected.Bytes))
	if err != nil {
		r.log.Error("garbage collection failed", "error", err)
	} else if collected.Files > 0 {
		r.log.Info("garbage collected", "files", collected.Files, "bytes", collected.Bytes)
	}
}

func (at Endpoint) readPair() (tls.Certificate, error) {
	var texts [2][]byte
	for i, path := range []string{at.CertFile, at.KeyFile} {
		saved, err := os.ReadFile(path)
		if err != nil {
			return tls.Certificate{}, err
		}
		texts[i], _ = io.ReadAll(asSaved(bytes.NewReader(saved))) // Broken text is replaced, never an error.
	}
	return tls.X509KeyPair(texts[0], texts[1])
}
