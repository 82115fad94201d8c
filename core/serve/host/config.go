package host

import (
	"path/filepath"
	"time"

	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/serve/certs"
	"github.com/ael-lang/ael/schemas/run"
	pb "github.com/ael-lang/ael/schemas/sdk/channel/channelpb"
)

// TLS names PEM files.
type TLS struct {
	Certificate, Key string
	// ClientCA lets clients be known by a certificate. With Mutual, they must be.
	ClientCA string
	Mutual   bool
}

// forPacks is what every channel pack is told.
func (c *Config) forPacks(p *project.Project) (*pb.Config, error) {
	if (c.TLS.Certificate == "") != (c.TLS.Key == "") || c.TLS.ClientCA != "" && c.TLS.Key == "" {
		return nil, run.Problemf("", "TLS needs a certificate and its key").Hintf("give both --tls-cert and --tls-key")
	}
	config := &pb.Config{
		RequireClientCertificate: c.TLS.Mutual, BehindProxy: c.BehindProxy, AllowedHosts: c.AllowedHosts,
		Project: filepath.Base(p.Dir), Version: cli.Version, Room: uint32(c.Service.MostRuns),
	}
	for _, file := range []struct {
		flag, path string
		into       *[]byte
	}{
		{"--tls-cert", c.TLS.Certificate, &config.Certificate},
		{"--tls-key", c.TLS.Key, &config.Key},
		{"--tls-ca", c.TLS.ClientCA, &config.ClientCa},
	} {
		if file.path == "" {
			continue
		}
		var err error
		if *file.into, err = certs.ReadPEM(file.path); err != nil {
			return nil, run.Problemf("", "%s: %v", file.flag, err).Hintf("name a PEM file that this user can read")
		}
	}
	if c.TLS.Mutual && c.TLS.Certificate != "" {
		return config, certs.CheckServes(c.TLS.Certificate, config.Certificate, time.Now())
	}
	return config, nil
}
