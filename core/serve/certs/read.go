package certs

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"slices"
	"time"

	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/schemas/run"
)

// ReadPEM reads a certificate or key, whatever ends its lines.
func ReadPEM(path string) ([]byte, error) {
	data, err := packs.ReadText(path)
	if err != nil {
		return nil, err
	}
	data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	if block, _ := pem.Decode(data); block == nil {
		return nil, run.Problemf("", "%s holds no certificate or key in PEM form", path)
	}
	return data, nil
}

func readPair(stem string) (tls.Certificate, error) {
	certificate, err := ReadPEM(stem + ".pem")
	key, keyErr := ReadPEM(stem + ".key")
	if err := cmp.Or(err, keyErr); err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(certificate, key)
}

// CheckServes refuses a certificate that every caller would refuse. The path is where data was read.
func CheckServes(path string, data []byte, now time.Time) error {
	block, rest := pem.Decode(data)
	for block != nil && block.Type != "CERTIFICATE" {
		block, rest = pem.Decode(rest)
	}
	if block == nil {
		return run.Problemf("", "%s holds no certificate", path).Hintf("give the certificate to --tls-cert, and its key to --tls-key")
	}
	leaf, err := x509.ParseCertificate(block.Bytes)
	const remedy = "make one with: ael certs --worker NAME=HOST"
	switch {
	case err != nil:
		return run.Problemf("", "%s cannot be read as a certificate: %v", path, err).Hintf(remedy)
	case len(leaf.ExtKeyUsage) > 0 && !slices.Contains(leaf.ExtKeyUsage, x509.ExtKeyUsageServerAuth) && !slices.Contains(leaf.ExtKeyUsage, x509.ExtKeyUsageAny):
		return run.Problemf("", "%s is a caller's certificate, which cannot serve", path).Hintf(remedy)
	case now.After(leaf.NotAfter):
		return run.Problemf("", "%s expired on %s", path, leaf.NotAfter.Format(time.DateOnly)).Hintf(remedy)
	}
	return nil
}
