// Package certs makes a certificate authority, and certificates for workers and their callers.
package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ael-lang/ael/schemas/run"
)

const (
	authorityName = "ca"
	authorityLife = 10 * 365 * 24 * time.Hour
)

// A Holder is someone to make a certificate for. With hosts it can be a worker, and without only a caller.
type Holder struct {
	Name  string
	Hosts []string
}

// Make writes NAME.pem and NAME.key for each holder into dir, signed by the
// authority there, which it makes if there is none. It returns the files that
// it wrote, and replaces none.
func Make(dir string, holders []Holder, life time.Duration) (written []string, err error) {
	for _, holder := range holders {
		if err := checkName(dir, holder.Name); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	stem := filepath.Join(dir, authorityName)
	if !exists(stem+".pem") && !exists(stem+".key") {
		template := newTemplate("ael authority "+rand.Text()[:8], authorityLife)
		template.IsCA, template.MaxPathLenZero, template.KeyUsage = true, true, x509.KeyUsageCertSign
		if err := issue(stem, template, nil); err != nil {
			return nil, err
		}
		written = append(written, stem+".pem", stem+".key")
	}
	authority, err := readPair(stem)
	if err != nil {
		return written, run.Problemf("", "cannot sign with the authority in %s: %v", dir, err).Hintf("run this where both ca.pem and ca.key are")
	}
	for _, holder := range holders {
		stem := filepath.Join(dir, holder.Name)
		if err := issue(stem, holder.template(life), &authority); err != nil {
			return written, err
		}
		written = append(written, stem+".pem", stem+".key")
	}
	return written, nil
}

func checkName(dir, name string) error {
	if name == "" || name == authorityName || strings.ContainsAny(name, `/\:`) || name[0] == '.' {
		return run.Problemf("", "%q cannot name a certificate", name).Hintf("use a plain name other than %s, such as ci or gpu1", authorityName)
	}
	for _, path := range []string{filepath.Join(dir, name+".pem"), filepath.Join(dir, name+".key")} {
		if exists(path) {
			return run.Problemf("", "%s exists already", path).Hintf("to renew a certificate, move %s.pem and %[1]s.key away first", name)
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// newTemplate begins a day early, for machines whose clocks are behind.
func newTemplate(name string, life time.Duration) *x509.Certificate {
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-24 * time.Hour), NotAfter: time.Now().Add(life),
		KeyUsage: x509.KeyUsageDigitalSignature, BasicConstraintsValid: true,
	}
}

func (h Holder) template(life time.Duration) *x509.Certificate {
	template := newTemplate(h.Name, life)
	template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}
	if len(h.Hosts) > 0 {
		template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageServerAuth)
	}
	for _, host := range h.Hosts {
		if address := net.ParseIP(host); address != nil {
			template.IPAddresses = append(template.IPAddresses, address)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return template
}

// issue signs with the new key itself if there is no authority.
func issue(stem string, template *x509.Certificate, authority *tls.Certificate) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	if authority == nil {
		authority = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, authority.Leaf, key.Public(), authority.PrivateKey)
	if err != nil {
		return err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	if err := create(stem+".key", 0o600, &pem.Block{Type: "PRIVATE KEY", Bytes: private}); err != nil {
		return err
	}
	return create(stem+".pem", 0o644, &pem.Block{Type: "CERTIFICATE", Bytes: certificate})
}

func create(path string, mode fs.FileMode, block *pem.Block) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	return errors.Join(pem.Encode(file, block), file.Close())
}
