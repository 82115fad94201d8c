package web

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/ael-lang/ael/schemas/messages"
)

// guard keeps out pages of other sites. A browser names such a page in Origin,
// or, if the site has pointed its own name at this machine, in Host.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		switch origin := r.Header.Get("Origin"); {
		case !s.answersTo(r):
			Refuse(w, messages.Refusef(messages.Forbidden, "this server does not answer to the Host %q", r.Host).
				WithHint("if that is its public name, start it with --allow-host NAME"))
		case origin != "" && !s.servedPageAt(origin, r):
			Refuse(w, messages.Refusef(messages.Forbidden, "a page from %q may not use this server", origin).
				WithHint("if that is this server's public name, start it with --allow-host NAME"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (s *Server) answersTo(r *http.Request) bool {
	name := hostname(r.Host)
	if strings.EqualFold(name, "localhost") || s.configured(name) {
		return true
	}
	if address, err := netip.ParseAddr(name); err == nil {
		// An address cannot be pointed elsewhere, but only a proxy brings a distant one to loopback.
		local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
		if address.IsLoopback() || address.IsUnspecified() || (local != nil && !local.IP.IsLoopback()) {
			return true
		}
	}
	return s.TLS != nil && len(s.TLS.Certificates) > 0 && s.TLS.Certificates[0].Leaf != nil &&
		s.TLS.Certificates[0].Leaf.VerifyHostname(name) == nil
}

func (s *Server) servedPageAt(origin string, r *http.Request) bool {
	page, err := url.Parse(origin)
	return err == nil && page.Host != "" && (strings.EqualFold(page.Host, r.Host) || s.configured(page.Hostname()))
}

func (s *Server) configured(name string) bool {
	return slices.ContainsFunc(s.Hosts, func(host string) bool { return strings.EqualFold(hostname(host), name) })
}

func hostname(host string) string { return (&url.URL{Host: host}).Hostname() }
