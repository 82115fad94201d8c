package target

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/schemas/run"
)

func (c *checker) board() {
	for _, name := range slices.Sorted(maps.Keys(c.deployment.Place)) {
		if placement := c.deployment.Place[name]; placement.Host == nil {
			c.refuse(placement.Position, "remove this placement", "%s cannot have a process of its own: a board has no processes", name)
		}
	}
	for _, f := range c.reached(false) {
		if f.Syntax.Foreign != nil {
			c.refuseAt(f, "declare it as a call, and reach that through a gateway", "%s is in another language, and a board has no processes to run it", f.Name)
		}
		for _, connection := range f.Connections() {
			if c.deployment.Place[connection.Target.Name].Host != nil {
				c.refuse(connection.Position, "keep "+connection.Target.Name+" on the board, or reach it as a call through a gateway",
					"the edge %s is on the network, and a board has no transport for that", connection.Edge.Name)
			}
		}
		for _, need := range f.Needs() {
			if problem := c.boardFault(need); problem != nil {
				c.problems = append(c.problems, f.File.Source.Place(need.Pos(), problem))
			}
		}
	}
}

func (c *checker) boardFault(need check.Need) *run.Problem {
	switch need.Kind {
	case check.NeedStorage:
		return run.Problemf("", "%s is a file operation, and a board has no file system", need.Name).Hintf("have a call do it, through a gateway")
	case check.NeedModel:
		return run.Problemf("", "a board cannot ask the model %s: it has no processes, and so no packs", need.Name).Hintf("have a call ask it, through a gateway")
	case check.NeedCall:
		if need.Session {
			return run.Problemf("", "a board cannot open a session of %s: a gateway carries only whole calls", need.Name).Hintf("write call.%s(input)", need.Name)
		}
		return c.gatewayFault(need.Name)
	default: // A folder is used by a method, and a tool by a model.
		return nil
	}
}

func (c *checker) gatewayFault(call string) *run.Problem {
	p, device := c.Project, c.deployment.Gateway
	caller, declared := p.CallerAt(device)
	refusal := func(why, hint string) *run.Problem {
		return run.Problemf("", "a board cannot reach the call %s: %s", call, why).Hintf("%s", hint)
	}
	switch allowed := p.Callers[caller].Calls; {
	case device == "":
		return refusal("it has no processes, and there is no gateway", `declare deployments: NAME: gateway: "/dev/ttyUSB0", and check with --deployment NAME`)
	case !slices.Contains(p.Expose, call):
		return refusal("the gateway does not serve it", "add it to expose")
	case len(p.Callers) > 0 && !declared:
		return refusal("no caller is declared for "+device, fmt.Sprintf("add callers: NAME: {device: %q, calls: [%q]}", device, call))
	case declared && !slices.Contains(allowed, call) && !slices.Contains(allowed, "*"):
		return refusal("its caller may not use it", "add it to callers."+caller+".calls")
	}
	return nil
}
