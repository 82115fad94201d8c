// Package host runs a project as a server: the service with its records and
// spans, and the channel packs in front of it.
package host

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ael-lang/ael/core/lang/node"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/core/serve/workers"
	"github.com/ael-lang/ael/schemas/run"
)

// A Config says what to serve, and how.
type Config struct {
	// nodes are those of the project that was loaded last.
	nodes   *node.Set
	network *workers.Workers

	// Directory leads to the project, as -C does.
	Directory string
	// Deployment places the components. With Component, only the edges to that one are served.
	Deployment, Component string
	Endpoints             []Endpoint
	TLS                   TLS
	// BehindProxy says that something in front ends TLS.
	BehindProxy  bool
	AllowedHosts []string
	// Service has the bounds on runs. The rest of it is filled in here.
	Service serve.Options
	// Drain is how long runs may go on once the server is told to stop.
	Drain time.Duration
	// Ready is called once all is bound, with the token if one was made.
	Ready func(bound []Endpoint, madeToken string)
	// Hurry ends the drain early.
	Hurry <-chan struct{}
}

// An Endpoint is one address that a pack serves.
type Endpoint struct {
	Pack string
	// Bundled lets the pack that came with ael serve, if the project has not added one.
	Bundled bool
	// Name is the flag that asked for it. Network is "tcp", "unix", "stdio", or
	// empty for a value that only the pack understands.
	Name, Network, Address string
}

// Serve serves until ctx ends, or the one client on standard input leaves.
func Serve(ctx context.Context, config Config) error {
	config.network = &workers.Workers{}
	defer config.network.Close()
	p, err := config.load(ctx)
	if err != nil {
		return err
	}
	shared, err := config.forPacks(p)
	if err != nil {
		return err
	}
	options, made := config.Service, ""
	if options.Token = takeToken(p); options.Token == "" && len(p.Callers) == 0 && config.takesTokens() {
		made = rand.Text()
		options.Token = made
	}
	options.Reload, options.TakesTokens = config.load, config.takesTokens()
	options.More = func(p *project.Project, inner serve.Inner) []serve.Runnable { return config.nodes.Runnables(p, inner) }
	options.Prepare = true
	local, err := Open(ctx, p, options)
	if err != nil {
		return err
	}
	defer local.Close()
	if err := local.CheckTokens(); err != nil && config.takesTokens() {
		return err
	}
	stop, err := local.admitFollowers()
	if err != nil {
		return run.Problemf(run.Unavailable, "cannot make a private socket: %v", err).Hintf("set TMPDIR to a folder that can be written")
	}
	defer stop()
	return config.serveChannels(ctx, p, local.Service, shared, made)
}

func (c *Config) load(ctx context.Context) (*project.Project, error) {
	p, err := project.Load(ctx, c.Directory)
	if err != nil {
		return nil, err
	}
	// If ael.cue goes, a project further up must not take its place.
	c.Directory = p.Dir
	p.Keys, p.Authorities = absolute(c.TLS.Key), absolute(c.TLS.ClientCA)
	nodes, err := c.loadNodes(p)
	if err == nil {
		c.nodes = nodes
	}
	return p, err
}

func absolute(path string) []string {
	if whole, err := filepath.Abs(path); path != "" && err == nil {
		return []string{whole}
	}
	return nil
}

func (c *Config) takesTokens() bool {
	for _, endpoint := range c.Endpoints {
		if endpoint.Network == "tcp" {
			return !c.TLS.Mutual
		}
	}
	return false
}

const tokenVariable = "AEL_TOKEN"

// takeToken removes the token from the environment, where a call could inherit it.
func takeToken(p *project.Project) string {
	token := strings.TrimSpace(os.Getenv(tokenVariable))
	for _, secret := range p.Secrets {
		if secret.Env == tokenVariable {
			return token
		}
	}
	os.Unsetenv(tokenVariable)
	return token
}

// lastAnswers is how long packs have, after the last run, to hand over what they hold.
const lastAnswers = 5 * time.Second

func (c *Config) drain(service *serve.Service, channels []*channel) {
	patience, stop := context.WithTimeout(context.Background(), c.Drain)
	defer stop()
	go func() {
		select {
		case <-c.Hurry:
			stop()
		case <-patience.Done():
		}
	}()
	for _, each := range channels {
		each.drain()
	}
	if count := service.Running(); count > 0 {
		c.Service.Notice(run.Problemf("", "stopping; runs in progress (%d) have %s to end, or until the next Ctrl-C", count, c.Drain))
	}
	service.Drain(patience)
	late := time.AfterFunc(lastAnswers, func() {
		for _, each := range channels {
			each.abort()
		}
	})
	defer late.Stop()
	for _, each := range channels {
		<-each.ended
	}
}
