package node

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ael-lang/ael/core/agent"
	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/eval"
	"github.com/ael-lang/ael/core/serve/journal"
	"github.com/ael-lang/ael/schemas/run"
)

// A wiring joins a component to the others of its edition.
type wiring struct {
	// components has each by name, subagents too.
	components map[string]*Node
	// routes are what one run may send on, by the name of the connection.
	routes func() map[string]*agent.Route
	// family lists the component, and all that it can come to run.
	family func() []*Node
	// isolates says whether any of that needs isolation.
	isolates func() bool
	// opens says whether any of that opens a session.
	opens func() bool
	// supplied is set once [Node.lacks] has found nothing.
	supplied *atomic.Bool
	// process is used if the component runs apart.
	process *agent.Process
}

// wire joins the components, and gives those that can be run from outside.
func (s *Set) wire(all []*Node) []*Node {
	components := map[string]*Node{}
	shared := sync.OnceValue(func() map[string]*agent.Route { return s.makeRoutes(components) })
	for _, n := range all {
		components[n.Function.Name] = n
		n.wiring = wiring{
			components: components, process: n.newProcess(), supplied: new(atomic.Bool),
			routes: sync.OnceValue(func() map[string]*agent.Route { return n.ownRoutes(shared) }),
			family: sync.OnceValue(func() (family []*Node) {
				for _, f := range n.Function.Components() {
					family = append(family, components[f.Name])
				}
				return family
			}),
			opens: sync.OnceValue(func() bool {
				return slices.ContainsFunc(n.reachedByFamily(), func(f *check.Function) bool {
					return slices.ContainsFunc(f.Needs(), func(need check.Need) bool { return need.Session })
				})
			}),
			isolates: sync.OnceValue(func() bool {
				return slices.ContainsFunc(n.reachedByFamily(), func(f *check.Function) bool { return f.Syntax.Isolated || f.Syntax.Sandbox })
			}),
		}
	}
	return slices.DeleteFunc(all, func(n *Node) bool { return n.Function.IsSubagent() })
}

// familyHere lists the component, and all that it can come to run without the network.
func (n *Node) familyHere() []*Node {
	here := []*Node{n}
	for i := 0; i < len(here); i++ {
		for _, next := range here[i].next() {
			if !n.onNetwork(next.Function) && !slices.Contains(here, next) {
				here = append(here, next)
			}
		}
	}
	return here
}

// next lists the components that the node itself sends to or spawns.
func (n *Node) next() (all []*Node) {
	for _, subagent := range n.Function.Spawns() {
		all = append(all, n.components[subagent.Name])
	}
	for _, connection := range n.Function.Connections() {
		if all = append(all, n.components[connection.Target.Name]); connection.Edge.Handler != nil {
			all = append(all, n.components[connection.Edge.Handler.Name])
		}
	}
	return all
}

// reachedByFamily is all that a run can come to call on this machine.
func (n *Node) reachedByFamily() (all []*check.Function) {
	for _, each := range n.familyHere() {
		all = append(all, each.reached()...)
	}
	return all
}

// inside lists the component, and the subagents that share its process.
func (n *Node) inside() []*check.Function {
	all := []*check.Function{n.Function}
	for i := 0; i < len(all); i++ {
		for _, subagent := range all[i].Spawns() {
			if !subagent.Syntax.Isolated && !slices.Contains(all, subagent) {
				all = append(all, subagent)
			}
		}
	}
	return all
}

func (n *Node) ownRoutes(shared func() map[string]*agent.Route) map[string]*agent.Route {
	routes := map[string]*agent.Route{}
	for _, f := range n.inside() {
		for _, connection := range f.Connections() {
			routes[connection.Name()] = shared()[connection.Name()]
		}
	}
	return routes
}

func (s *Set) makeRoutes(components map[string]*Node) map[string]*agent.Route {
	routes := map[string]*agent.Route{}
	for _, connection := range s.Connections() {
		route := s.routeTo(connection, components[connection.Target.Name])
		if route.Remote = s.onNetwork(connection.Target); route.Remote {
			route.Carry = s.overNetwork(connection)
		}
		route.Carry = accounted(route.Carry)
		if handler := connection.Edge.Handler; handler != nil {
			route.Handle = accounted(components[handler.Name].receive)
		}
		routes[connection.Name()] = route
	}
	return routes
}

func (s *Set) routeTo(connection *check.Connection, target *Node) *agent.Route {
	dir := journal.Of(s.Project.Dir).Path(filepath.Join("edges", connection.Edge.Name, connection.Target.Name))
	return &agent.Route{Rules: connection.Edge.Rules, Carry: target.receive, Dir: dir, Deployment: s.deploymentName()}
}

// receive is the [agent.Carrier] to a component on this machine.
func (n *Node) receive(ctx context.Context, request *run.Request, live run.Live) *run.Envelope {
	if ctx.Err() != nil {
		return refused(run.Problemf(run.Cancelled, "it was cancelled before it was sent"))
	}
	if n.Function.Syntax.Keyword == "agent" { // Its subagents are its own, wherever it is placed.
		ctx = context.WithValue(ctx, parentKey{}, nil)
	}
	if _, direct := eval.InputType(n.Function); direct {
		return n.Run(ctx, request, live)
	}
	given := *request
	given.Input = inputOf(n.Function, request.Input)
	return n.Run(ctx, &given, live)
}

// Connections lists each pair of an edge and a receiver once.
func (s *Set) Connections() (all []*check.Connection) {
	seen := map[string]bool{}
	for _, f := range s.Program.Functions {
		for _, connection := range f.Connections() {
			if !seen[connection.Name()] {
				seen[connection.Name()], all = true, append(all, connection)
			}
		}
	}
	return all
}

// Close ends the component's process, if it has one. It is called when no run is left.
func (n *Node) Close() { n.process.Close() }
