package project

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/schemas/run"
)

// A Grant is all that one node may use.
type Grant struct {
	Position string                 `json:"position"`
	Calls    []string               `json:"calls,omitempty"`
	Folders  map[string]FolderGrant `json:"folders,omitempty"`
	Models   []string               `json:"models,omitempty"`
	// Tools are calls, and "SERVER.TOOL".
	Tools  []string    `json:"tools,omitempty"`
	Limits GrantLimits `json:"limits"`
}

// A FolderGrant is a folder and all below it.
type FolderGrant struct {
	Path     string `json:"path"`
	Write    bool   `json:"write,omitzero"`
	Position string `json:"position"`
}

// GrantLimits bound one run of a node.
type GrantLimits struct {
	// Run has a deadline, a memory budget, the sizes of input and result, and concurrency.
	Run run.Limits `json:"run"`
	// Depth counts the function calls that are under way at once.
	Depth int `json:"depth"`
	// Tokens bound all the models of a run, and Turns each question.
	Tokens int64 `json:"tokens"`
	Turns  int64 `json:"turns"`
}

// DefaultGrantLimits hold where grants names no other.
func DefaultGrantLimits() GrantLimits {
	return GrantLimits{
		Run:   run.Limits{Deadline: run.Duration(time.Minute), Memory: 256 << 20, Input: 16 << 20, Output: 16 << 20},
		Depth: 10_000, Tokens: 1_000_000, Turns: 16,
	}
}

// Grant returns what a node may use, which is nothing unless grants names it.
func (p *Project) Grant(name string) *Grant {
	if grant := p.Grants[name]; grant != nil {
		return grant
	}
	return &Grant{Limits: DefaultGrantLimits()}
}

// FolderFault says why a folder may not be granted as the files are now, or is nil.
// A handle reaches all below it, so nothing private or frozen may be there.
func (p *Project) FolderFault(folder FolderGrant) *run.Problem {
	paths, access := p.Private(), "reading"
	if folder.Write {
		paths, access = append(p.Frozen(), paths...), "writing to"
	}
	var guarded []guardedPath
	for _, path := range paths {
		target, links := fspath.Follow(path)
		if !folder.Write {
			links = nil // A link that leads out of the folder cannot be read through.
		}
		guarded = append(guarded, guardedPath{p.Relative(path), target, links})
	}
	name := covered(folder.Path, guarded)
	if name == "" {
		return nil
	}
	return run.Problemf("", "%s %s covers %s, which no node may touch", access, p.Relative(folder.Path), name).
		At(folder.Position).Hintf(`grant a folder of its own, such as "notes"`)
}

// GrantFaults are the faults of all granted folders, toolchains and tool servers.
func (p *Project) GrantFaults() (faults []*run.Problem) {
	for _, name := range slices.Sorted(maps.Keys(p.Grants)) {
		folders := p.Grants[name].Folders
		for _, handle := range slices.Sorted(maps.Keys(folders)) {
			if fault := p.FolderFault(folders[handle]); fault != nil {
				fault.Message = fmt.Sprintf("grants.%s.folders.%s: %s", name, handle, fault.Message)
				faults = append(faults, fault)
			}
		}
	}
	others := *p
	others.Calls = p.Programs()[len(p.Calls):]
	return append(faults, others.LiveFaults()...)
}

// Writer names a declaration that may change the file at path, or is empty.
func (p *Project) Writer(path string) string {
	target, links := fspath.Follow(path)
	file := []guardedPath{{path, target, links}}
	for _, call := range p.Programs() {
		grants := slices.Clone(call.Permissions.Write)
		for _, rule := range call.Paths {
			if rule.Write {
				grants = append(grants, rule.Under)
			}
		}
		if slices.ContainsFunc(grants, func(grant string) bool { return covered(grant, file) != "" }) {
			return call.Name
		}
	}
	return ""
}
