package rig

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"time"
)

// SelfSigned writes FILE.pem and FILE.key for a host or caller of that name, and
// returns the certificate. It is its own authority, so it can be listed in --tls-ca.
func (p *Project) SelfSigned(file, name string) string {
	p.t.Helper()
	public, private, noKey := ed25519.GenerateKey(nil)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, NotAfter: time.Now().Add(time.Hour)}
	certificate, noCertificate := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	if err = errors.Join(noKey, noCertificate, err); err != nil {
		p.t.Fatal(err)
	}
	text := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
	p.Write(file+".pem", text)
	p.Write(file+".key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	return text
}
