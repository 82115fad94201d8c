package project

import (
	"maps"
	"slices"
	"strings"
)

// A Model is a language model that nodes may be granted.
type Model struct {
	Pack string `json:"pack"`
	URL  string `json:"url"`
	// Name is the provider's name for it.
	Name string `json:"name"`
	// KeySecret names a secret, or is empty.
	KeySecret string `json:"keySecret,omitempty"`
	// AnyNetwork lets its pack reach more than the URL.
	AnyNetwork bool `json:"anyNetwork,omitzero"`
	// ReplyTokens is the most that one reply may have.
	ReplyTokens int64  `json:"replyTokens"`
	Position    string `json:"position"`
}

// EveryTool grants all of a server's tools, when it follows that name and a dot.
const EveryTool = "*"

// ToolsOf lists the granted tools of one tool server.
func (g *Grant) ToolsOf(server string) (tools []string) {
	for _, granted := range g.Tools {
		if tool, found := strings.CutPrefix(granted, server+"."); found {
			tools = append(tools, tool)
		}
	}
	return tools
}

// Programs are all the declarations that start a process: calls, toolchains and tool servers.
func (p *Project) Programs() []*Call {
	programs := slices.Clone(p.Calls)
	for _, section := range []map[string]*Call{p.Toolchains, p.Servers} {
		for _, name := range slices.Sorted(maps.Keys(section)) {
			programs = append(programs, section[name])
		}
	}
	return programs
}
