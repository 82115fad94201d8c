package node

import (
	"maps"
	"slices"

	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// Deploy places the components as the deployment of that name says. It comes before [Set.Nodes].
func (s *Set) Deploy(name string) (err error) {
	s.Deployment, err = s.Project.Deployment(name)
	return err
}

// Deployed is [Load] and then [Set.Deploy].
func Deployed(p *project.Project, deployment string) (*Set, error) {
	s, err := Load(p)
	if err != nil {
		return nil, err
	}
	return s, s.Deploy(deployment)
}

// Placement says where a component runs, or is nil if that is with its sender.
func (s *Set) Placement(f *check.Function) *project.Placement {
	if s.Deployment != nil {
		if placement, placed := s.Deployment.Place[f.Name]; placed {
			return &placement
		}
	}
	return nil
}

func (s *Set) onNetwork(f *check.Function) bool {
	placement := s.Placement(f)
	return placement != nil && placement.Host != nil && f.Name != s.hosted
}

// NetworkEdges are the connections whose receivers the deployment places on the network.
func (s *Set) NetworkEdges() []*check.Connection {
	return slices.DeleteFunc(s.Connections(), func(c *check.Connection) bool { return !s.onNetwork(c.Target) })
}

// Hosts are the other ends of [Set.NetworkEdges].
func (s *Set) Hosts() (hosts []project.Worker) {
	for _, edge := range s.NetworkEdges() {
		hosts = append(hosts, *s.Placement(edge.Target).Host)
	}
	return hosts
}

func (s *Set) component(name string) *check.Function {
	for _, f := range s.Program.Functions {
		if f.IsComponent() && f.Name == name {
			return f
		}
	}
	return nil
}

// placementFaults are those of every deployment, and of isolated components that channels would serve.
func (s *Set) placementFaults() (faults []*run.Problem) {
	for _, name := range slices.Sorted(maps.Keys(s.Project.Deployments)) {
		placed := s.Project.Deployments[name].Place
		for _, component := range slices.Sorted(maps.Keys(placed)) {
			if fault := s.placementFault(component, placed[component]); fault != nil {
				fault.Message = "deployments." + name + ".place." + component + ": " + fault.Message
				faults = append(faults, fault.At(placed[component].Position))
			}
		}
	}
	for _, mention := range s.Project.Mentions {
		if f := s.component(mention.Name); f != nil && f.Syntax.Isolated {
			faults = append(faults, run.Problemf("", "%s is isolated, so no channel serves it", f.Name).
				At(mention.Position).Hintf("expose an agent that connects an edge to it"))
		}
	}
	return faults
}

func (s *Set) placementFault(name string, placement project.Placement) *run.Problem {
	switch f := s.component(name); {
	case f == nil:
		return run.Problemf("", "there is no node or agent of that name").Hintf("%s", project.Suggest(name, s.Names()))
	case f.IsSubagent():
		return run.Problemf("", "a subagent runs where its parent does").Hintf("place the agent, or make the subagent isolated")
	case placement.Host == nil:
		return nil
	case slices.ContainsFunc(s.Connections(), func(c *check.Connection) bool { return c.Edge.Handler == f }):
		return run.Problemf("", "a callback's handler runs on its sender's machine").Hintf(`leave it out, or place it in a "process"`)
	case !slices.ContainsFunc(s.Connections(), func(c *check.Connection) bool { return c.Target == f }):
		return run.Problemf("", "no edge is connected to it, so nothing could reach it on the network").Hintf("write connect EDGE to %s; in an agent", name)
	}
	return nil
}

func (s *Set) deploymentName() string {
	if s.Deployment == nil {
		return ""
	}
	return s.Deployment.Name
}
