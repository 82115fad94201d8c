package main

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/lang/node"
	"github.com/ael-lang/ael/schemas/callproto"
	"github.com/ael-lang/ael/schemas/openapi"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

func exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "export FORMAT",
		Short: "Print the project's interface as JSON Schema, OpenAPI or protobuf",
		RunE: func(_ *cobra.Command, args []string) error {
			problem := run.Problemf("", "export needs a format")
			if len(args) > 0 {
				problem = run.Problemf("", "there is no format named %q", args[0])
			}
			return problem.Hintf("use jsonschema, openapi or proto")
		},
	}
	add := func(name, short string, export func(*node.Set) error) *cobra.Command {
		format := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error {
			nodes, err := loadNodes(command)
			if err == nil {
				err = nodes.Deploy(cli.GivenDeployment(command))
			}
			if err != nil {
				return err
			}
			return export(nodes)
		}}
		command.AddCommand(format)
		return format
	}
	add("jsonschema", "Print the input and result of every call, under $defs", exportJSONSchema)
	add("openapi", "Print the HTTP interface of the exposed calls", exportOpenAPI)
	cli.AddDeployment(add("proto", "Print the typed gRPC service of the exposed calls, or those of a deployment's network edges", exportProto))
	return command
}

func exportJSONSchema(nodes *node.Set) error {
	defs := map[string]jsontext.Value{}
	for _, c := range callablesOf(nodes) {
		for suffix, s := range map[string]*shape.Shape{".input": c.Input, ".result": c.Result} {
			defs[c.Name+suffix] = s.JSONSchema(shape.SchemaOptions{Input: suffix == ".input", At: "#/$defs/" + c.Name + suffix})
		}
	}
	return printJSON(struct {
		Schema string                    `json:"$schema"`
		Defs   map[string]jsontext.Value `json:"$defs"`
	}{"https://json-schema.org/draft/2020-12/schema", defs})
}

func exportOpenAPI(nodes *node.Set) error {
	document, err := openapi.Document(filepath.Base(nodes.Project.Dir), cli.Version, exposed(nodes))
	if err != nil {
		return err
	}
	return printJSON(jsontext.Value(document))
}

func exportProto(nodes *node.Set) error {
	// A .proto file has one package, so it is either the calls or the edges.
	offered := exposed(nodes)
	if nodes.Deployment.Name != "" || len(offered) == 0 {
		offered = nodes.Published()
	}
	if nodes.Deployment.Name != "" && len(offered) == 0 {
		return run.Problemf("", "the deployment %s places no edge on the network", nodes.Deployment.Name).Hintf("leave out --deployment for the exposed calls")
	}
	file, err := callproto.Describe(offered)
	if err == nil {
		_, err = fmt.Print(file.Text())
	}
	return err
}

func exposed(nodes *node.Set) []run.Callable {
	return slices.DeleteFunc(callablesOf(nodes), func(c run.Callable) bool { return !slices.Contains(nodes.Project.Expose, c.Name) })
}
