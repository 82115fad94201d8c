package check

import (
	"fmt"
	"slices"

	"github.com/ael-lang/ael/core/lang/syntax"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/core/project"
)

// What asking a model needs.
const (
	NeedModel NeedKind = "model"
	// NeedTool names a call that is offered to a model, and NeedServer a server whose tools are.
	NeedTool   NeedKind = "tool"
	NeedServer NeedKind = "server"
)

// ServerPrefix marks a server among the tools of an "ask" operation. Its
// arguments are the two texts, and then a constant with the name of each tool.
const ServerPrefix = "mcp."

const askForm = "write model.NAME.ask<TYPE>(system, question), with [call.NAME, mcp.NAME] after them for tools"

// ask checks model.NAME.METHOD(...).
func (c *checker) ask(x *syntax.Call, model, method syntax.Name) Expr {
	texts := *x
	texts.TypeArg, texts.Args = nil, x.Args[:min(2, len(x.Args))]
	_, declared := c.project.Models[model.Text]
	switch {
	case !declared:
		hint := c.suggest(model.Text, sortedKeys(c.project.Models), "declare models: "+model.Text+" in ael.cue")
		return c.skipArgs(&texts, c.fault(model.Pos, hint, "there is no model named %s", model.Text))
	case method.Text != "ask":
		return c.skipArgs(&texts, c.fault(method.Pos, askForm, "a model has no %s", method.Text))
	case x.TypeArg == nil:
		return c.skipArgs(&texts, c.fault(method.Pos, askForm, "ask needs the type of the answer"))
	case len(x.Args) < 2 || len(x.Args) > 3:
		return c.skipArgs(&texts, c.fault(method.Pos, askForm, "ask takes 2 or 3 arguments, but here it gets %d", len(x.Args)))
	}
	c.need(NeedModel, model.Text, model.Pos)
	args := c.args(&texts, "ask", types.TextType, types.TextType)
	if len(x.Args) == 3 {
		args = append(args, c.tools(x.Args[2])...)
	}
	return &Operation{Typed{x.Pos, c.dataType(x.TypeArg)}, "ask", model.Text, args}
}

// tools must be spelled out, so that the checker knows all that a model can reach.
func (c *checker) tools(written syntax.Expr) (tools []Expr) {
	list, ok := written.(*syntax.List)
	if !ok {
		return []Expr{c.fault(written.Start(), "write a list such as [call.score]", "the tools must be listed here")}
	}
	var names []string
	for _, item := range list.Items {
		name := c.tool(item)
		if name != "" && slices.Contains(names, name) {
			c.fault(item.Start(), "remove one", "%s is offered twice", name)
		}
		names, tools = append(names, name), append(tools, &Const{Typed{item.Start(), types.TextType}, name})
	}
	return tools
}

func (c *checker) tool(item syntax.Expr) string {
	selected, ok := item.(*syntax.Select)
	if !ok || c.namespace(selected.X) != "call" && c.namespace(selected.X) != "mcp" {
		c.fault(item.Start(), "write call.NAME, or mcp.NAME for the granted tools of a server", "this is not a tool")
		return ""
	}
	switch name, isCall := selected.Name, c.namespace(selected.X) == "call"; {
	case isCall && c.calls[name.Text] != nil:
		c.need(NeedTool, name.Text, name.Pos)
		return name.Text
	case isCall:
		c.fault(name.Pos, c.suggest(name.Text, c.project.CallNames(), "declare calls: "+name.Text+" in ael.cue"), "there is no call named %s", name.Text)
	case c.project.Servers[name.Text] != nil:
		c.need(NeedServer, name.Text, name.Pos)
		return ServerPrefix + name.Text
	default:
		c.fault(name.Pos, c.suggest(name.Text, sortedKeys(c.project.Servers), "declare mcpServers: "+name.Text+" in ael.cue"), "there is no server named %s", name.Text)
	}
	return ""
}

// modelGrantHint is empty unless the need is one of a model's, and is not granted.
func modelGrantHint(node string, grant *project.Grant, need Need) string {
	const form = "add it in ael.cue, as in grants: %s: %s: [%q]"
	switch {
	case need.Kind == NeedModel && !slices.Contains(grant.Models, need.Name):
		return fmt.Sprintf(form, node, "models", need.Name)
	case need.Kind == NeedTool && !slices.Contains(grant.Tools, need.Name):
		return fmt.Sprintf(form, node, "tools", need.Name)
	case need.Kind == NeedServer && len(grant.ToolsOf(need.Name)) == 0:
		return fmt.Sprintf(form, node, "tools", need.Name+".TOOL")
	}
	return ""
}
