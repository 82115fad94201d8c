package project

import (
	"maps"
	"slices"

	"github.com/ael-lang/ael/schemas/run"
)

// A Deployment says where components run. One that it does not place runs with its sender.
type Deployment struct {
	Name     string `json:"name"`
	Position string `json:"position"`
	// Place is keyed by node or agent.
	Place map[string]Placement `json:"place,omitempty"`
	// Gateway is the serial line through which a board reaches calls.
	Gateway string `json:"gateway,omitempty"`
	// Includes are the packs whose runtimes and programs have been put in a minimal image.
	Includes []string `json:"includes,omitempty"`
}

// A Placement is a process of its own or, with Host, an address on the network.
type Placement struct {
	Position string  `json:"position"`
	Host     *Worker `json:"host,omitzero"`
	// Senders are the common names of the certificates that may say whom they act for.
	Senders []string `json:"senders,omitempty"`
}

// Deployment finds one by name. With no name it is the one that places nothing.
func (p *Project) Deployment(name string) (*Deployment, error) {
	if name == "" {
		return &Deployment{}, nil
	}
	if found := p.Deployments[name]; found != nil {
		return found, nil
	}
	return nil, run.Problemf("", "there is no deployment named %q", name).Hintf("%s", Suggest(name, slices.Sorted(maps.Keys(p.Deployments))))
}

// peers are all the machines that the project holds a key for.
func (p *Project) peers() []Worker {
	peers := slices.Collect(maps.Values(p.Workers))
	for _, deployment := range p.Deployments {
		for _, placement := range deployment.Place {
			if placement.Host != nil {
				peers = append(peers, *placement.Host)
			}
		}
	}
	return peers
}
