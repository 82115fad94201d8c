package node

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// lacks finds a missing pack or certificate while it is still true that nothing ran.
// Once all have been there, runs are spared the look.
func (n *Node) lacks(ctx context.Context) *run.Problem {
	if n.back != nil || n.supplied.Load() {
		return nil
	}
	if err := cmp.Or(n.missingPack(ctx), n.missingCertificate()); err != nil {
		return run.AsProblem(err, run.Unavailable)
	}
	n.supplied.Store(true)
	return nil
}

func (n *Node) missingPack(ctx context.Context) error {
	positions := map[string]string{}
	for _, c := range n.Calls() {
		positions[call.PackOf(c)] = c.At("pack")
	}
	for _, name := range n.Models() {
		positions[n.Project.Models[name].Pack] = n.Project.Models[name].Position
	}
	for _, pack := range slices.Sorted(maps.Keys(positions)) {
		if _, err := packs.Find(ctx, n.Project, pack); err != nil {
			return run.AsProblem(err, run.Unavailable).At(positions[pack])
		}
	}
	return nil
}

func (n *Node) missingCertificate() error {
	var peers []project.Worker
	for _, c := range n.Calls() {
		if c.On != "" {
			peers = append(peers, n.Project.Workers[c.On])
		}
	}
	for _, sender := range n.familyHere() {
		for _, next := range sender.next() {
			if n.onNetwork(next.Function) {
				peers = append(peers, *n.Placement(next.Function).Host)
			}
		}
	}
	if problems := call.CheckCertificates(n.Project, peers...); len(problems) > 0 {
		return problems[0]
	}
	return nil
}
