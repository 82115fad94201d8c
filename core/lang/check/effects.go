package check

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/lang/syntax"
)

// A Need is one use, by a function's own body, of something outside the program.
type Need struct {
	Kind NeedKind
	Name string
	// Session says that a call is opened, and not run to its end.
	Session bool
	pos     syntax.Pos
}

// Pos is where the use is written.
func (n Need) Pos() syntax.Pos { return n.pos }

// A NeedKind says what a [Need] names.
type NeedKind string

// What a function can need.
const (
	NeedCall   NeedKind = "call"
	NeedFolder NeedKind = "folder"
	// NeedStorage names a method of a folder.
	NeedStorage NeedKind = "storage"
)

type callSite struct {
	function *Function
	pos      syntax.Pos
}

func (c *checker) need(kind NeedKind, name string, pos syntax.Pos) {
	c.function.needs = append(c.function.needs, Need{Kind: kind, Name: name, pos: pos})
}

// Needs lists what the function's own body uses.
func (f *Function) Needs() []Need { return f.needs }

// Reach yields f and every function that it can come to call, nearest first,
// each with the function that calls it on a shortest way there.
func (f *Function) Reach() iter.Seq2[*Function, *Function] {
	return func(yield func(reached, caller *Function) bool) {
		callers := map[*Function]*Function{f: nil}
		for queue := []*Function{f}; len(queue) > 0 && yield(queue[0], callers[queue[0]]); queue = queue[1:] {
			for _, site := range queue[0].callees {
				if _, seen := callers[site.function]; !seen {
					callers[site.function], queue = queue[0], append(queue, site.function)
				}
			}
		}
	}
}

// spellChain joins the steps, and leaves out the middle of a long way.
func spellChain(steps []string) string {
	const ends = 6
	if len(steps) > 2*ends+1 {
		steps = slices.Concat(steps[:ends], []string{"…"}, steps[len(steps)-ends:])
	}
	return strings.Join(steps, " -> ")
}

// A touch is a function's next step toward a file: a method of its own, or a function.
type touch struct {
	pos    syntax.Pos
	method string
	next   *Function
}

// storageEffects wants "uses storage" on each function on the way to a file, and
// on each that calls one that says it.
func (c *checker) storageEffects() {
	touches, callers := map[*Function]touch{}, map[*Function][]callSite{}
	var queue []*Function
	for _, f := range c.program.Functions {
		for _, site := range f.callees {
			callers[site.function] = append(callers[site.function], callSite{f, site.pos})
		}
		if i := slices.IndexFunc(f.needs, func(need Need) bool { return need.Kind == NeedStorage }); i >= 0 {
			touches[f], queue = touch{pos: f.needs[i].pos, method: f.needs[i].Name}, append(queue, f)
		}
	}
	spread := func() {
		for ; len(queue) > 0; queue = queue[1:] {
			for _, caller := range callers[queue[0]] {
				if _, known := touches[caller.function]; !known {
					touches[caller.function], queue = touch{pos: caller.pos, next: queue[0]}, append(queue, caller.function)
				}
			}
		}
	}
	spread()
	for _, f := range c.program.Functions {
		if _, known := touches[f]; !known && f.usesStorage {
			touches[f], queue = touch{method: "uses storage"}, append(queue, f)
		}
	}
	spread()
	for _, c.function = range c.program.Functions {
		if first, found := touches[c.function]; found && !c.function.usesStorage && len(c.faults) < maxFaults {
			steps, step := []string{c.function.Name}, first
			for ; step.next != nil; step = touches[step.next] {
				steps = append(steps, step.next.Name)
			}
			c.fault(first.pos, "write uses storage before the { of "+c.function.Name,
				"%s touches a file, but does not say uses storage: %s", c.function.Name, spellChain(append(steps, step.method)))
		}
	}
}

// grants wants all that the current node can reach to be granted to it.
func (c *checker) grants() {
	node := c.function
	grant, callers, told := c.project.Grant(node.Name), map[*Function]*Function{}, map[Need]bool{}
	for f, caller := range node.Reach() {
		callers[f] = caller
		for _, need := range f.needs {
			_, hasFolder := grant.Folders[need.Name]
			var hint string
			switch {
			case told[Need{Kind: need.Kind, Name: need.Name}] || len(c.faults) >= maxFaults:
				continue
			case need.Kind == NeedCall && !slices.Contains(grant.Calls, need.Name):
				hint = fmt.Sprintf(`add it in ael.cue, as in grants: %s: calls: [%q]`, node.Name, need.Name)
			case need.Kind == NeedFolder && !hasFolder:
				hint = c.suggest(need.Name, sortedKeys(grant.Folders),
					fmt.Sprintf(`add to ael.cue: grants: %s: folders: %s: {path: %[2]q, access: "read"}`, node.Name, need.Name))
			case modelGrantHint(node.Name, grant, need) != "":
				hint = modelGrantHint(node.Name, grant, need)
			default:
				continue
			}
			told[Need{Kind: need.Kind, Name: need.Name}] = true
			steps := []string{string(need.Kind) + "." + need.Name}
			for step := f; step != nil; step = callers[step] {
				steps = append(steps, step.Name)
			}
			slices.Reverse(steps)
			c.function = f
			c.fault(need.pos, hint, "%s is not granted the %s %s: %s", node.Name, need.Kind, need.Name, spellChain(steps))
		}
	}
}
