package node

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/lang/check"
)

// A Picture is all that a run of a node or agent can reach.
type Picture struct {
	Components []Box   `json:"components"`
	Links      []Arrow `json:"links"`
}

// A Box is a component.
type Box struct {
	Name string `json:"name"`
	// Kind is such as "agent" or "isolated node", and Place says where it runs.
	Kind  string   `json:"kind"`
	Place string   `json:"place"`
	Uses  []string `json:"uses,omitempty"`
}

// An Arrow is an edge, a callback's way back, or a spawn.
type Arrow struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Label string `json:"label"`
	Rules string `json:"rules,omitempty"`
}

// Explain gives nil if there is no component of that name.
func (s *Set) Explain(name string) *Picture {
	root := s.component(name)
	if root == nil {
		return nil
	}
	picture := &Picture{}
	add := func(arrow Arrow) {
		if !slices.Contains(picture.Links, arrow) {
			picture.Links = append(picture.Links, arrow)
		}
	}
	for _, f := range root.Components() {
		picture.Components = append(picture.Components, s.boxOf(f, f == root))
		for _, c := range f.Connections() {
			add(Arrow{f.Name, c.Target.Name, c.Edge.Name + ": " + string(c.Edge.Mode), rulesOf(c.Edge)})
			if handler := c.Edge.Handler; handler != nil {
				add(Arrow{From: c.Target.Name, To: handler.Name, Label: c.Edge.Name + ": reply"})
			}
		}
		for _, subagent := range f.Spawns() {
			add(Arrow{From: f.Name, To: subagent.Name, Label: "spawn"})
		}
	}
	return picture
}

func (s *Set) boxOf(f *check.Function, first bool) Box {
	box := Box{Name: f.Name, Kind: f.Syntax.Keyword, Place: "with its sender"}
	switch placement := s.Placement(f); {
	case s.onNetwork(f):
		box.Place = "at " + placement.Host.Address + ", over TLS"
	case f.Syntax.Isolated:
		box.Place = "in a sandbox"
	case placement != nil:
		box.Place = "in its own process"
	case f.IsSubagent():
		box.Place = "with its parent"
	case first:
		box.Place = "in ael's process"
	case slices.ContainsFunc(s.Connections(), func(c *check.Connection) bool { return c.Edge.Handler == f }):
		box.Place = "where the callback began" // Its arrow comes from the receiver, which may be on another machine.
	}
	if f.Syntax.Isolated {
		box.Kind = "isolated " + box.Kind
	}
	uses := map[string]bool{}
	for reached := range f.Reach() {
		if foreign := reached.Syntax.Foreign; foreign != nil {
			uses[foreign.Language.Text+" "+reached.Name] = true
		}
		for _, need := range reached.Needs() {
			if need.Kind != check.NeedStorage {
				uses[string(need.Kind)+"."+need.Name] = true
			}
		}
	}
	box.Uses = slices.Sorted(maps.Keys(uses))
	return box
}

func rulesOf(e *check.Edge) string {
	delivery, order := "at_most_once", "fifo"
	if e.AtLeastOnce {
		delivery = "at_least_once"
	}
	if e.AnyOrder {
		order = "any order"
	}
	return fmt.Sprintf("%s -> %s, %s, %s, %s, capacity %d, key %s", e.Value, e.Reply, e.Deadline, delivery, order, e.Capacity, cmp.Or(e.Key, "none"))
}

// Text has each component, and below it what that uses and sends.
func (p *Picture) Text() string {
	var text strings.Builder
	for _, box := range p.Components {
		fmt.Fprintf(&text, "%s %s, %s\n", box.Kind, box.Name, box.Place)
		if len(box.Uses) > 0 {
			fmt.Fprintf(&text, "  uses %s\n", strings.Join(box.Uses, ", "))
		}
		for _, arrow := range p.Links {
			if arrow.From == box.Name {
				fmt.Fprintln(&text, strings.TrimSuffix(fmt.Sprintf("  %s to %s (%s)", arrow.Label, arrow.To, arrow.Rules), " ()"))
			}
		}
	}
	return text.String()
}

// Mermaid is a flowchart. Its ids have a prefix, since a name such as "end" means something there.
func (p *Picture) Mermaid() string {
	var text strings.Builder
	text.WriteString("flowchart LR\n")
	for _, box := range p.Components {
		label := box.Kind + " " + box.Name + "<br>" + plainInMermaid(box.Place)
		if len(box.Uses) > 0 {
			label += "<br>uses " + plainInMermaid(strings.Join(box.Uses, ", "))
		}
		fmt.Fprintf(&text, "  c_%s[\"%s\"]\n", box.Name, label)
	}
	for _, arrow := range p.Links {
		line := "-->"
		if arrow.Rules == "" {
			line = "-.->"
		}
		fmt.Fprintf(&text, "  c_%s %s|\"%s\"| c_%s\n", arrow.From, line, arrow.Label, arrow.To)
	}
	return text.String()
}

// plainInMermaid keeps a text from being read as syntax or HTML. Mermaid 11 takes "www." for a link, which it cannot draw, so an invisible joiner goes in.
var plainInMermaid = strings.NewReplacer("#", "#35;", `"`, "#34;", "<", "#60;", ">", "#62;", "&", "#38;", "\n", " ", "www.", "www#8288;.").Replace
