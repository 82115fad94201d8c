package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/lang/node"
	"github.com/ael-lang/ael/schemas/run"
)

// explainComponent draws a node or an agent. It is false if the name is left to be a call's.
func explainComponent(command *cobra.Command, name string, asJSON, asMermaid bool) (bool, error) {
	p, err := loadProject(command)
	if err != nil {
		return true, err
	}
	var picture *node.Picture
	if p.Call(name) == nil {
		nodes, err := node.Deployed(p, cli.Deployment(command))
		if err != nil {
			return true, err
		}
		picture = nodes.Explain(name)
	}
	switch {
	case picture == nil && p.Call(name) != nil && (asMermaid || cli.GivenDeployment(command) != ""):
		return true, run.Problemf("", "%s is a call, so it has no picture and no placement", name).Hintf("leave out --mermaid and --deployment")
	case picture == nil:
		return false, nil
	case asJSON:
		return true, printJSON(picture)
	case asMermaid:
		_, err = fmt.Print(picture.Mermaid())
	default:
		_, err = fmt.Print(picture.Text())
	}
	return true, err
}
