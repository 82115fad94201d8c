package host

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"slices"

	"github.com/ael-lang/ael/core/lang/node"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/serve/certs"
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
	if peer == nil && nodes.Program.Edges[c.Component] != nil {
		return nil, notAComponent(nodes, c.Component)
	} else if peer == nil {
		return nil, run.Problemf("", "the deployment %s does not place %q on the network", c.Deployment, c.Component).
			At(nodes.Deployment.Position).Hintf(`write place: %s: {address: "host:7443", tls: {...}}`, c.Component)
	}
	if c.nodes == nil { // An edit does not move a host that is up.
		c.Endpoints[0].Address = cmp.Or(c.Endpoints[0].Address, peer.Address)
		if err := c.TLS.fillIn(peer); err != nil {
			return nil, run.Problemf("", "%v", err).At(peer.Position).Hintf("%s", p.CertificateHint())
		}
	}
	nodes.Host(c.Component, slices.Concat(placement.Senders, commonName(peer.Certificate)))
	return nodes, nil
}

// fillIn takes the deployment's files where no flag named one. A fault in those is not a flag's.
func (t *TLS) fillIn(peer *project.Worker) error {
	declared := []string{peer.CA, peer.Certificate, peer.Key}
	for i, path := range []*string{&t.ClientCA, &t.Certificate, &t.Key} {
		if *path != "" {
			continue
		}
		*path = declared[i]
		if _, err := certs.ReadPEM(*path); err != nil {
			return err
		}
	}
	return nil
}

func notAComponent(nodes *node.Set, edge string) error {
	problem := run.Problemf("", "%s is an edge, and ael host takes the node or agent that receives it", edge)
	for _, connection := range nodes.Connections() {
		if connection.Edge.Name == edge {
			return problem.Hintf("write ael host %s --deployment %s", connection.Target.Name, nodes.Deployment.Name)
		}
	}
	return problem.Hintf("give it a receiver, with connect %s to …; in an agent", edge)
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
