package main

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/project"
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
	add := func(name, short string, export func(*project.Project) error) {
		command.AddCommand(&cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error {
			p, err := loadProject(command)
			if err != nil {
				return err
			}
			return export(p)
		}})
	}
	add("jsonschema", "Print the input and result of every call, under $defs", exportJSONSchema)
	add("openapi", "Print the HTTP interface of the exposed calls", exportOpenAPI)
	add("proto", "Print the typed gRPC service of the exposed calls", exportProto)
	return command
}

func exportJSONSchema(p *project.Project) error {
	defs := map[string]jsontext.Value{}
	for _, c := range p.Calls {
		callable := call.Describe(c)
		for suffix, s := range map[string]*shape.Shape{".input": callable.Input, ".result": callable.Result} {
			defs[c.Name+suffix] = s.JSONSchema(shape.SchemaOptions{Input: suffix == ".input", At: "#/$defs/" + c.Name + suffix})
		}
	}
	return printJSON(struct {
		Schema string                    `json:"$schema"`
		Defs   map[string]jsontext.Value `json:"$defs"`
	}{"https://json-schema.org/draft/2020-12/schema", defs})
}

func exportOpenAPI(p *project.Project) error {
	document, err := openapi.Document(filepath.Base(p.Dir), cli.Version, exposed(p))
	if err != nil {
		return err
	}
	return printJSON(jsontext.Value(document))
}

func exportProto(p *project.Project) error {
	file, err := callproto.Describe(exposed(p))
	if err == nil {
		_, err = fmt.Print(file.Text())
	}
	return err
}

func exposed(p *project.Project) (callables []run.Callable) {
	for _, c := range p.Calls {
		if slices.Contains(p.Expose, c.Name) {
			callables = append(callables, call.Describe(c))
		}
	}
	return callables
}
