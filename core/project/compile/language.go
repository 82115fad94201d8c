package compile

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/toolchain"
)

func (c *compiler) readNodeGrants(section node) {
	c.project.Grants = map[string]*project.Grant{}
	for name, n := range section.fields() {
		grant := &project.Grant{Position: n.position(), Folders: map[string]project.FolderGrant{}, Limits: readGrantLimits(n.get("limits"))}
		for _, call := range n.get("calls").items() {
			if grant.Calls = append(grant.Calls, call.text()); c.project.Call(call.text()) == nil {
				call.doubt("there is no call named %q", call.text()).hint("%s", project.Suggest(call.text(), c.project.CallNames()))
			}
		}
		for handle, folder := range n.get("folders").fields() {
			path := folder.get("path")
			grant.Folders[handle] = project.FolderGrant{Path: path.file(), Write: folder.get("access").text() == "write", Position: path.position()}
		}
		c.readModelGrants(grant, n)
		c.project.Grants[name] = grant
	}
}

func readGrantLimits(n node) project.GrantLimits {
	limits := project.DefaultGrantLimits()
	for name, limit := range n.fields() {
		switch count, _ := limit.data().Int64(); name {
		case "depth":
			limits.Depth = int(count)
		case "tokens":
			limits.Tokens = count
		case "turns":
			limits.Turns = count
		default:
			readLimit(&limits.Run, name, limit)
		}
	}
	return limits
}

func (c *compiler) readToolchains(section node) {
	c.project.Toolchains = map[string]*project.Call{}
	bundled := toolchain.Packs()
	for language, n := range section.fields() {
		call := &project.Call{
			Name: language, Pack: cmp.Or(n.get("pack").text(), bundled[language]), Runtime: c.readRuntime(n),
			Dir: c.project.Dir, Start: "cold", Success: []int{0},
			Permissions: readPermissions(n.get("permissions")), Limits: readLimits(n.get("limits")),
			Positions: map[string]string{"": n.position(), "runtime.version": n.get("version").position(), "runtime.path": n.get("path").position()},
		}
		if call.Pack == "" {
			n.doubt("no bundled pack builds this language").
				hint("%s; for another language, name its pack", project.Suggest(language, slices.Sorted(maps.Keys(bundled))))
		}
		if call.Limits.Concurrency > 0 {
			n.get("limits").get("concurrency").doubt("a toolchain has no limit of this kind").hint("set it in the grants of the node")
		}
		c.project.Toolchains[language] = call
	}
}
