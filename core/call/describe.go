package call

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// Describe says what a call takes, gives and may do.
func Describe(c *project.Call) run.Callable {
	callable := run.Callable{
		Name: c.Name, Description: c.Description, Input: c.Input, Result: resultShape(c),
		Permissions: c.Permissions, Limits: c.Limits, Writes: mayWrite(c), Reaches: mayReach(c),
		Terminal: c.Terminal, Prompt: c.Prompt != "", Confirm: c.Confirm, Repeatable: c.Repeatable,
	}
	callable.Paths = make(map[string]run.PathField, len(c.Paths))
	for field, path := range c.Paths {
		callable.Paths[field] = run.PathField{Under: path.Under, Write: path.Write, Overwrite: path.Overwrite}
	}
	if c.Decode == "bytes" {
		callable.MediaType = cmp.Or(c.MediaType, "application/octet-stream")
	}
	return callable
}

// AsDeclared writes a description's paths as ael.cue would, so that callers do
// not learn where the project or its user's home is.
func AsDeclared(callable run.Callable, projectDir string) run.Callable {
	callable.Permissions = mapPaths(callable.Permissions, func(path string) string { return declaredPath(projectDir, path) })
	callable.Paths = maps.Clone(callable.Paths)
	for field, path := range callable.Paths {
		path.Under = declaredPath(projectDir, path.Under)
		callable.Paths[field] = path
	}
	return callable
}

func mayWrite(c *project.Call) bool {
	p := c.Permissions
	return p.Unconfined || len(p.Write)+len(p.Devices) > 0 ||
		slices.ContainsFunc(slices.Collect(maps.Values(c.Paths)), func(path project.Path) bool { return path.Write })
}

func mayReach(c *project.Call) bool {
	p := c.Permissions
	return p.Unconfined || p.AnyNetwork || len(p.Network)+len(p.Sockets) > 0
}
