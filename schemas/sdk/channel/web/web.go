// Package web is what every channel over HTTP needs: a server that slow clients
// cannot hold up, the checks that keep other sites' pages out, and credentials.
package web

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/run"
)

// A Server serves one handler, behind the checks of Host and Origin.
type Server struct {
	Handler http.Handler
	// TLS is nil for plain HTTP.
	TLS *tls.Config
	// Hosts are the public names by which a proxy's clients know it.
	Hosts []string
}

// Serve returns when ctx has ended and the requests in hand are answered.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	// There is no ReadTimeout or WriteTimeout: each spans a whole exchange, which
	// lasts as long as its run. See paced.
	server := &http.Server{
		Handler:           paced(s.guard(s.Handler), Patience),
		TLSConfig:         s.TLS,
		ReadHeaderTimeout: Patience,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		// It would log each failed handshake, so anyone could fill the log.
		ErrorLog: log.New(panicsOnly{log.Writer()}, "", 0),
	}
	failed := make(chan error, 1)
	go func() {
		if s.TLS != nil {
			failed <- server.ServeTLS(listener, "", "")
		} else {
			failed <- server.Serve(listener)
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.WithoutCancel(ctx))
	}
}

type panicsOnly struct{ to io.Writer }

func (p panicsOnly) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "panic serving") {
		return p.to.Write(line)
	}
	return len(line), nil
}

// Credential is what a request on a channel shows of its sender.
func Credential(r *http.Request, channel string) run.Credential {
	credential := run.Credential{Channel: channel}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		credential.Token = strings.TrimSpace(token)
	}
	if r.TLS != nil && len(r.TLS.VerifiedChains) > 0 {
		credential.CommonName = r.TLS.VerifiedChains[0][0].Subject.CommonName
	}
	return credential
}

// WriteJSON sends a whole answer, and ends its line for the sake of terminals.
func WriteJSON(w http.ResponseWriter, status int, text []byte) {
	text = append(text, '\n')
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(text)))
	w.WriteHeader(status)
	_, _ = w.Write(text)
}

// Healthy answers /healthz, which needs no token.
func Healthy(w http.ResponseWriter, _ *http.Request) {
	WriteJSON(w, http.StatusOK, []byte(`{"status":"ok"}`))
}

// Refuse answers a request that made no run.
func Refuse(w http.ResponseWriter, err error) {
	refusal, status := messages.AsRefusal(err), http.StatusBadRequest
	switch refusal.Code {
	case messages.Unauthenticated:
		status = http.StatusUnauthorized
		w.Header().Set("WWW-Authenticate", `Bearer realm="ael"`)
	case messages.Forbidden:
		status = http.StatusForbidden
	case messages.NotFound:
		status = http.StatusNotFound
	case messages.WrongMethod:
		status = http.StatusMethodNotAllowed
	case messages.TooSlow:
		status = http.StatusRequestTimeout
	case messages.Conflict:
		status = http.StatusConflict
	case messages.TooLarge:
		status = http.StatusRequestEntityTooLarge
	case messages.NoRoom:
		status = http.StatusTooManyRequests
		w.Header().Set("Retry-After", "1")
	case messages.Unreachable:
		status = http.StatusServiceUnavailable
	}
	WriteJSON(w, status, messages.Marshal(map[string]any{"error": refusal}))
}
