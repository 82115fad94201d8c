package host

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"slices"

	"github.com/ael-lang/ael/core/lang/node"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// loadNodes places the project's components. For a host, it fills in what the flags left to the deployment.
func (c *Config) loadNodes(p *project.Project) (*node.Set, error) {
	load := node.Exposed
	if c.Deployment != "" {
		load = node.Load
	}
	nodes, err := load(p)
	if err != nil {
		return nil, err
	}
	nodes.Network = c.network
	if err := nodes.Deploy(c.Deployment); err != nil || c.Component == "" {
		return nodes, err
	}
	placement := nodes.Deployment.Place[c.Component]
	peer := placement.Host
	if peer == nil {
		return nil, run.Problemf("", "the deployment %s does not place %q on the network", c.Deployment, c.Component).
			At(nodes.Deployment.Position).Hintf(`write place: %s: {address: "host:7443", tls: {...}}`, c.Component)
	}
	if c.nodes == nil { // An edit does not move a host that is up.
		c.Endpoints[0].Address = cmp.Or(c.Endpoints[0].Address, peer.Address)
		c.TLS.ClientCA, c.TLS.Certificate, c.TLS.Key = cmp.Or(c.TLS.ClientCA, peer.CA), cmp.Or(c.TLS.Certificate, peer.Certificate), cmp.Or(c.TLS.Key, peer.Key)
	}
	nodes.Host(c.Component, slices.Concat(placement.Senders, commonName(peer.Certificate)))
	return nodes, nil
}

// commonName is empty if the deployment's certificate is not on this machine.
func commonName(path string) []string {
	text, _ := packs.ReadText(path)
	if block, _ := pem.Decode(text); block != nil {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			return []string{certificate.Subject.CommonName}
		}
	}
	return nil
}
