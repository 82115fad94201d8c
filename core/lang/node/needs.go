package node

import (
	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// lacks finds a missing certificate of the deployment while it is still true that nothing ran.
// What a call lacks is that call's outcome, which the node may be ready for.
// Once all have been there, runs are spared the look.
func (n *Node) lacks() *run.Problem {
	if n.back != nil || n.supplied.Load() {
		return nil
	}
	var hosts []project.Worker
	for _, sender := range n.familyHere() {
		for _, next := range sender.next() {
			if n.onNetwork(next.Function) {
				hosts = append(hosts, *n.Placement(next.Function).Host)
			}
		}
	}
	if problems := call.CheckCertificates(n.Project, hosts...); len(problems) > 0 {
		return run.AsProblem(problems[0], run.Unavailable)
	}
	n.supplied.Store(true)
	return nil
}
