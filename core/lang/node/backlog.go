package node

import (
	"time"

	"github.com/ael-lang/ael/core/serve"
)

// Chores deliver the stored values of each edge that a run of the node can come to send on from this machine.
func (n *Node) Chores() (chores []serve.Chore) {
	for _, sender := range n.familyHere() {
		for _, route := range sender.routes() {
			chores = append(chores, route.Backlog(time.Time{})...)
		}
	}
	return chores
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
