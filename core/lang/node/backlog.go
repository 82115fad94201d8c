package node

import (
	"slices"
	"time"

	"github.com/ael-lang/ael/core/serve"
)

// Chores deliver the stored values of each edge that a run of the node can come to send on from this machine.
func (n *Node) Chores() (chores []serve.Chore) {
	here := []*Node{n}
	for i := 0; i < len(here); i++ {
		for _, route := range here[i].routes() {
			chores = append(chores, route.Backlog(time.Time{})...)
		}
		for _, next := range here[i].next() {
			if !n.onNetwork(next.Function) && !slices.Contains(here, next) {
				here = append(here, next)
			}
		}
	}
	return chores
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

// began is when this process did.
var began = time.Now()

// Chores of a host also deliver what senders on its own machine left for it while it was away.
// A callback is left to its sender's side, where the handler runs.
func (i inlet) Chores() []serve.Chore {
	if i.edge.Handler != nil {
		return i.Node.Chores()
	}
	return append(i.Node.Chores(), i.route.Backlog(began)...)
}
