package host

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/schemas/run"
	pb "github.com/ael-lang/ael/schemas/sdk/channel/channelpb"
)

func (c *Config) serveChannels(ctx context.Context, p *project.Project, service *serve.Service, shared *pb.Config, madeToken string) error {
	channels, err := c.channels(ctx, p, service, shared)
	if err != nil {
		return err
	}
	var bound []Endpoint
	over := make(chan error, len(channels))
	for i, each := range channels {
		link, err := each.start(ctx)
		if err != nil {
			c.drain(service, channels[:i])
			return err
		}
		for _, endpoint := range each.config.GetEndpoints() {
			bound = append(bound, Endpoint{Pack: each.name, Name: endpoint.GetName(), Network: endpoint.GetNetwork(), Address: endpoint.GetAddress()})
		}
		go func() {
			over <- each.keep(link)
			close(each.ended)
		}()
	}
	c.Ready(bound, madeToken)
	select {
	case <-ctx.Done():
	case err = <-over:
	}
	c.drain(service, channels)
	return err
}

// channels finds a pack for each endpoint, and names all that are missing.
func (c *Config) channels(ctx context.Context, p *project.Project, service *serve.Service, shared *pb.Config) ([]*channel, error) {
	var channels []*channel
	var faults []error
	for _, endpoint := range c.Endpoints {
		at := slices.IndexFunc(channels, func(each *channel) bool { return each.name == endpoint.Pack })
		if at < 0 {
			installed, err := endpoint.findPack(ctx, p)
			faults = append(faults, err)
			added := &channel{
				name: endpoint.Pack, installed: installed, runner: service, config: proto.CloneOf(shared),
				delegated: c.Service.IsWorker || c.Service.IsHost, notice: c.Service.Notice, ended: make(chan struct{}),
			}
			added.alive, added.abort = context.WithCancel(context.Background())
			added.serving, added.drain = context.WithCancel(added.alive)
			at, channels = len(channels), append(channels, added)
		}
		config := channels[at].config
		config.Endpoints = append(config.Endpoints, &pb.Endpoint{Name: endpoint.Name, Network: endpoint.Network, Address: endpoint.Address})
	}
	return channels, errors.Join(faults...)
}

func (e Endpoint) findPack(ctx context.Context, p *project.Project) (*packs.Installed, error) {
	if e.Bundled {
		return packs.FindOrBundled(ctx, p, e.Pack)
	}
	return packs.Find(ctx, p, e.Pack)
}

// A channel is one pack, through all of its restarts.
type channel struct {
	name      string
	installed *packs.Installed
	runner    *serve.Service
	config    *pb.Config
	// delegated says that the runner takes runs from other machines' cores.
	delegated bool
	notice    func(error)

	serving, alive context.Context
	drain, abort   context.CancelFunc
	ended          chan struct{}
}

func (c *channel) onStdio() bool {
	return slices.ContainsFunc(c.config.GetEndpoints(), func(endpoint *pb.Endpoint) bool { return endpoint.GetNetwork() == "stdio" })
}

const (
	firstPause   = 20 * time.Millisecond
	longestPause = 5 * time.Second
)

// keep starts the pack again each time it ends, on the addresses it had. On
// standard input it cannot: the client's session ended with the pack.
func (c *channel) keep(link *link) error {
	for pause := firstPause; ; {
		began := time.Now()
		err := link.wait()
		switch {
		case c.serving.Err() != nil, c.onStdio() && errors.Is(err, io.EOF):
			return nil
		case c.onStdio():
			return run.Problemf(run.Unavailable, "the pack %s ended: %s", c.name, cause(err)).Hintf("connect again")
		case time.Since(began) > longestPause:
			pause = firstPause
		}
		for link = nil; link == nil; pause = min(2*pause, longestPause) {
			c.notice(run.Problemf("", "the pack %s ended (%s); starting it again", c.name, cause(err)))
			select {
			case <-time.After(pause):
			case <-c.serving.Done():
				return nil
			}
			link, err = c.start(c.serving)
		}
	}
}

func cause(err error) string {
	if problem, ok := errors.AsType[*run.Problem](err); ok {
		return problem.Message
	}
	return "its process is gone"
}
