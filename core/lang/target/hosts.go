package target

import (
	"debug/elf"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ael-lang/ael/core/project"
)

const useWorker = "run it on a Linux worker"

// desktop has the refusals that a run would meet in a box that is not Linux's.
func (c *checker) desktop() {
	for _, program := range c.programs() {
		if !program.Permissions.Unconfined {
			c.refuse(program.At(""), useWorker+`, or declare permissions: "unconfined"`, "%s cannot be confined on %s", program.Name, c.where)
		}
		limits := program.Limits
		for i, value := range []int64{int64(limits.Memory), int64(limits.CPU), int64(limits.Processes), int64(limits.Temp)} {
			if name := []string{"memory", "cpu", "processes", "temp"}[i]; value > 0 {
				c.refuse(program.At("limits."+name), useWorker+", or remove the limit", "%s: the limit on %s cannot be enforced on %s", program.Name, name, c.where)
			}
		}
		if program.Terminal {
			c.refuse(program.At("pack"), useWorker, "%s: there are no terminal calls on %s", program.Name, c.where)
		}
		if program.Start != "cold" {
			c.refuse(program.At("start"), useWorker+", or remove start", "%s cannot be started %s on %s", program.Name, program.Start, c.where)
		}
	}
}

// windows cannot hand a process more than its three streams.
func (c *checker) windows() {
	for _, program := range c.programs() {
		switch {
		case program.Function || c.Project.Toolchains[program.Name] == program:
			c.refuse(program.At("entry"), useWorker+", or declare a whole program", "%s: a function in another language cannot be called on Windows", program.Name)
		case c.Project.Servers[program.Name] == program:
			c.refuse(program.At(""), "place the node that offers it on a Linux host", "%s: a tool server cannot be started on Windows", program.Name)
		}
	}
}

func (c *checker) minimal() {
	for _, program := range c.programs() {
		if !slices.Contains(c.deployment.Includes, program.Pack) && !c.needsNothing(program) {
			hint := fmt.Sprintf("%s; or put what it needs in the image, and say so with deployments: NAME: includes: [%q]", useWorker, program.Pack)
			c.refuse(program.At("pack"), hint, "%s needs a shell, a runtime or a system's program, and a minimal image has none", program.Name)
		}
	}
}

// needsNothing holds for an executable of the project's own that is linked statically.
func (c *checker) needsNothing(program *project.Call) bool {
	if !filepath.IsLocal(program.Program) {
		return false
	}
	file, err := elf.Open(filepath.Join(c.Project.Dir, program.Program))
	if err != nil {
		return false
	}
	defer file.Close()
	return !slices.ContainsFunc(file.Progs, func(header *elf.Prog) bool { return header.Type == elf.PT_INTERP })
}
