// Package target says what a kind of machine could not run of a project. It goes
// by the declarations and the program, and asks nothing of the machine that it runs on.
package target

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/node"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// Names are the targets.
func Names() []string { return []string{"linux", "macos", "windows", "minimal", "board"} }

type checker struct {
	*node.Set
	deployment *project.Deployment
	// where is the target as a message names it.
	where    string
	problems []*run.Problem
}

// Check returns every refusal for the part of a deployment that is not placed on the network.
func Check(nodes *node.Set, target string) error {
	c := &checker{Set: nodes, deployment: cmp.Or(nodes.Deployment, &project.Deployment{})}
	switch target {
	case "linux":
		return nil
	case "macos":
		c.where = "macOS"
		c.desktop()
	case "windows":
		c.where = "Windows"
		c.desktop()
		c.windows()
	case "minimal":
		c.where = "a minimal image"
		c.minimal()
	case "board":
		c.where = "a board"
		c.board()
	default:
		return run.Problemf("", "there is no target named %q", target).Hintf("the targets are %s", strings.Join(Names(), ", "))
	}
	c.isolation()
	if len(c.problems) == 0 {
		return nil
	}
	return project.Join(c.problems)
}

func (c *checker) refuse(position, hint, format string, args ...any) {
	c.problems = append(c.problems, run.Problemf("", format, args...).At(position).Hintf("%s", hint))
}

// refuseAt shows the line of the .ael file too.
func (c *checker) refuseAt(f *check.Function, hint, format string, args ...any) {
	c.problems = append(c.problems, f.File.Source.Place(f.Syntax.Name.Pos, run.Problemf("", format, args...).Hintf("%s", hint)))
}

// reached is what the components on the network, or all the others, can come to run.
func (c *checker) reached(onNetwork bool) (functions []*check.Function) {
	seen := map[*check.Function]bool{}
	for _, component := range c.Program.Functions {
		if component.IsNode() && (c.deployment.Place[component.Name].Host != nil) == onNetwork {
			for f := range component.Reach() {
				if !seen[f] {
					seen[f], functions = true, append(functions, f)
				}
			}
		}
	}
	return functions
}

// programs are those that the target would start: all but a worker's, and those that only components on the network use.
func (c *checker) programs() []*project.Call {
	here, elsewhere := c.ProgramsOf(c.reached(false)), c.ProgramsOf(c.reached(true))
	return slices.DeleteFunc(c.Project.Programs(), func(program *project.Call) bool {
		return program.On != "" || slices.Contains(elsewhere, program) && !slices.Contains(here, program)
	})
}

func (c *checker) isolation() {
	for _, f := range c.reached(false) {
		if f.Syntax.Isolated || f.Syntax.Sandbox {
			c.refuseAt(f, "isolation needs the target linux: run this part there", "%s must be isolated, which %s cannot do", f.Name, c.where)
		}
	}
}
