package main

import (
	"crypto/x509"
	"errors"
	"strings"
	"testing"
)

func TestEachFaultOfAWorkersCertificateHasItsRemedy(t *testing.T) {
	named := &x509.Certificate{DNSNames: []string{"gpu1"}}
	for _, c := range []struct {
		cause error
		want  string
	}{
		{named.VerifyHostname("gpu2"), "lacks that name"},
		{named.VerifyHostname("127.0.0.1"), "lacks that name"},
		{new(x509.Certificate).VerifyHostname("gpu2"), "lacks that name"},
		{x509.UnknownAuthorityError{}, "tls.ca"},
		{x509.CertificateInvalidError{Reason: x509.Expired}, "out of date"},
		{x509.CertificateInvalidError{Reason: x509.IncompatibleUsage}, "a caller's certificate"},
		{errors.New("connection refused"), "runs there"},
	} {
		if got := remedyFor(c.cause.Error()); !strings.Contains(got, c.want) {
			t.Errorf("%v: want %q in %q", c.cause, c.want, got)
		}
	}
}
