package client

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/ael-lang/ael/schemas/run"
)

// Explain turns an error from a registry into a cause and a next step.
func Explain(from Registry, err error) *run.Problem {
	if problem, ok := errors.AsType[*run.Problem](err); ok {
		return run.AsProblem(problem, "")
	}
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return explainResponse(from, response)
	}
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return run.Problemf(run.Unavailable, "the certificate of %s is not trusted: %v", from, certificate.Err).
			Hintf("for a private authority, name its certificate in $SSL_CERT_FILE")
	}
	switch {
	case errors.Is(err, context.Canceled):
		return run.Problemf(run.Cancelled, "interrupted")
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		return needsToken(from, "needs a token")
	case errors.Is(err, errNoLayout):
		return run.Problemf(run.Unavailable, "%s is not a folder of packs", from).
			Hintf("ael pack mirror makes one; a server's address starts with https://")
	case errors.Is(err, http.ErrSchemeMismatch):
		return run.Problemf(run.Unavailable, "%s does not speak TLS", from).Hintf("on loopback, write http:// in its address")
	case errors.Is(err, content.ErrMismatchedDigest):
		return run.Problemf(run.Unavailable, "a part of it has been changed, and does not match its digest").Hintf("do not use this copy")
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return run.Problemf(run.Unavailable, "cannot reach %s: %v", from, network.Err).Hintf("check that it is running, and its address")
	}
	return run.Problemf(run.Unavailable, "%v", err).Hintf(tryAgain)
}

func explainResponse(from Registry, response *errcode.ErrorResponse) *run.Problem {
	said := http.StatusText(response.StatusCode)
	if len(response.Errors) > 0 {
		said = response.Errors[0].Message
	}
	switch response.StatusCode {
	case http.StatusBadRequest:
		// A registry's own refusals have a body that lists errors.
		if rest, plain := strings.CutPrefix(from.String(), "http://"); plain && len(response.Errors) == 0 {
			return run.Problemf(run.Unavailable, "%s answered 400, as a server that speaks only TLS does", from).Hintf("write https://%s", rest)
		}
	case http.StatusUnauthorized:
		return needsToken(from, "did not accept the token")
	case http.StatusForbidden:
		return run.Problemf(run.Denied, "%s refused: %.300q", from, said).Hintf("ask whoever keeps it for access")
	}
	return run.Problemf(run.Unavailable, "%s answered %d: %.300q", from, response.StatusCode, said).Hintf(tryAgain)
}

const tryAgain = "if trying again does not help, tell whoever keeps the registry"

func needsToken(from Registry, cause string) *run.Problem {
	address, _ := url.Parse(from.String()) // It was parsed when it was opened.
	// The variable is not quoted: what looks like a host in it may be part of a token.
	if token, _ := tokenFor(address); token == "" && os.Getenv(TokenVariable) != "" {
		return run.Problemf(run.Denied, "%s needs a token; $%s is set, but has none for %s", from, TokenVariable, hostAndPort(address)).
			Hintf("write the host and port with no scheme or path, as in %s=TOKEN@%s", TokenVariable, hostAndPort(address))
	}
	return run.Problemf(run.Denied, "%s %s", from, cause).
		Hintf("set %s=TOKEN@%s, or use docker login", TokenVariable, hostAndPort(address))
}

// IsNotFound is true when a registry is there, and lacks what was asked for.
func IsNotFound(err error) bool {
	response, ok := errors.AsType[*errcode.ErrorResponse](err)
	return ok && response.StatusCode == http.StatusNotFound || errors.Is(err, errdef.ErrNotFound) && !errors.Is(err, errNoLayout)
}
