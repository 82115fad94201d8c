package node

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/ael-lang/ael/core/agent"
	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/project/judge"
	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/schemas/run"
)

// HostPack serves network edges. Like the pack that carries them, it needs no adding.
const HostPack = "server/grpc"

// networkGrace is how long past the deadline a host's answer is waited for.
const networkGrace = time.Second

// overNetwork carries a value as a run on a worker, which is sent once and then only asked about.
func (s *Set) overNetwork(connection *check.Connection) agent.Carrier {
	placement, name := s.Placement(connection.Target), connection.Target.Name
	peer := *placement.Host
	peer.Reconnect, peer.Bundled = run.Duration(connection.Edge.Deadline), true
	peer.HostCommand = "ael host " + name + " --deployment " + s.Deployment.Name
	withPeer := *s.Project
	withPeer.Workers = map[string]project.Worker{name: peer}
	edge := &project.Call{Name: run.EdgePrefix + connection.Edge.Name, On: name, Positions: map[string]string{"": placement.Position}}
	return func(ctx context.Context, request *run.Request, live run.Live) *run.Envelope {
		if s.Network == nil {
			return refused(run.Problemf(run.Unavailable, "%s is placed on the network, and this command reaches none", name))
		}
		deadline, _ := ctx.Deadline() // A route sets one.
		sent := &run.Request{
			Call: edge.Name, Input: request.Input, Traceparent: request.Traceparent,
			Limits: run.Limits{Grace: run.Duration(networkGrace), Tokens: request.Limits.Tokens},
			Delegation: &run.Delegation{
				ID: uuid.Must(uuid.NewV7()).String(), Remaining: run.Duration(time.Until(deadline)),
				Tenant: url.PathEscape(request.Who.Tenant) + "/" + request.Who.Name,
			},
		}
		relay := &run.Relay{To: live.Events}
		envelope := s.Network.Carry(ctx, &withPeer, edge, sent, run.Live{Events: relay.Pass})
		if envelope.Outcome == run.Unknown {
			envelope.Error.Hint = "it may have been handled; on its host, see: ael runs " + sent.Delegation.ID
		} else if envelope.Outcome == run.OK && connection.Edge.Mode == agent.Stream {
			relay.Finish(envelope.Result)
		}
		return envelope
	}
}

// Host makes the set serve one component's edges, and nothing else. Senders
// are the names of the certificates that may say whom they act for.
func (s *Set) Host(name string, senders []string) { s.hosted, s.senders = name, senders }

// An inlet is the receiving end of a network edge.
type inlet struct {
	*Node
	edge  *check.Edge
	route *agent.Route
}

func (s *Set) inlets(nodes []*Node) (inlets []serve.Runnable) {
	for _, connection := range s.Connections() {
		if connection.Target.Name == s.hosted {
			target := nodes[0].components[s.hosted]
			inlets = append(inlets, inlet{target, connection.Edge, s.routeTo(connection, target)})
		}
	}
	return inlets
}

// Published describes the edges that the deployment places on the network or, with none chosen, that any does.
func (s *Set) Published() (edges []run.Callable) {
	for _, c := range s.Connections() {
		placed := s.onNetwork(c.Target)
		for _, each := range s.Project.Deployments {
			placed = placed || s.Deployment.Name == "" && each.Place[c.Target.Name].Host != nil
		}
		if placed && !slices.ContainsFunc(edges, func(e run.Callable) bool { return e.Name == run.EdgePrefix+c.Edge.Name }) {
			edges = append(edges, describeEdge(c.Edge))
		}
	}
	return edges
}

func describeEdge(e *check.Edge) run.Callable {
	return run.Callable{
		Name: run.EdgePrefix + e.Name, Description: e.Syntax.Doc, Input: e.Value.Describe(), Result: e.Reply.Describe(),
		Limits: run.Limits{Deadline: run.Duration(e.Deadline)}, Mode: string(e.Mode),
	}
}

func (i inlet) Describe() run.Callable {
	about := describeEdge(i.edge)
	about.Limits.Input, about.Limits.Output = i.grant.Limits.Run.Input, i.grant.Limits.Run.Output
	return about
}

// Close ends the processes of all that the edge leads to.
func (i inlet) Close() {
	for _, each := range i.family() {
		each.Close()
	}
}

func (i inlet) Run(ctx context.Context, request *run.Request, live run.Live) *run.Envelope {
	given := &run.Request{Caller: run.Credential{Channel: request.Caller.Channel}, Who: request.Who, Traceparent: request.Traceparent}
	given.Limits.Tokens = request.Limits.Tokens
	if request.Delegation != nil {
		if !slices.Contains(i.senders, request.Who.Name) {
			return refused(run.Problemf(run.Denied, "the certificate of %s may not say whom it acts for", request.Who.Name).
				Hintf("add %q to deployments.%s.place.%s.senders", request.Who.Name, i.Deployment.Name, i.hosted))
		}
		tenant, name, _ := strings.Cut(request.Delegation.Tenant, "/")
		given.Who.Name = name
		given.Who.Tenant, _ = url.PathUnescape(tenant) // A sender is trusted with it anyway.
	}
	if limit := i.grant.Limits.Run.Input; run.Size(len(request.Input)) > limit {
		return refused(call.TooLarge(limit))
	}
	var err error
	if given.Input, err = i.fit(ctx, i.edge.Value, home.TextBytes(request.Input), true); err != nil {
		return refused(call.Misfit(err, run.BadInput))
	}
	envelope := i.route.Receive(ctx, given, live)
	if envelope.Outcome == run.OK && i.edge.Reply.Kind != types.Void {
		if _, err := i.fit(ctx, i.edge.Result(), envelope.Result, false); err != nil {
			envelope.Fail(call.Misfit(err, run.BadOutput))
		}
	}
	if envelope.Outcome == run.OK && request.Delegation != nil { // A sender has had the logs, and reads neither.
		envelope.Stderr, envelope.Enforced = nil, nil
	}
	return envelope
}

// fit checks a value against the edge's own type, which may ask more than the receiver's.
func (i inlet) fit(ctx context.Context, t *types.Type, data []byte, input bool) ([]byte, error) {
	switch described := t.Describe(); {
	case described.Source != "":
		return judge.Check(ctx, i.Project.Sources, described, data, input)
	case input:
		return described.CheckInput(data)
	default:
		return described.CheckResult(data)
	}
}
