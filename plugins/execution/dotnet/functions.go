package main

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/ael-lang/ael/schemas/toolchain"
)

//go:embed functions/AelMain.cs
var mainSource string

// Wrap has the SDK's compiler run by itself: MSBuild would want a network, and takes several times as long.
func (dotnet) Wrap(unit *toolchain.Unit, version string) (toolchain.Wrapper, error) {
	major, _, _ := strings.Cut(version, ".")
	usings, shared := unit.Hoist(func(line string) bool { return strings.HasPrefix(line, "using ") })
	source := usings + "static partial class AelFunctions { " + unit.Layout(shared, func(f toolchain.Function) string {
		return fmt.Sprintf("[AelFunction] static %s @%s(%s) {", csharpType(f.Result), f.Name, csharpParams(f.Params, "AelName"))
	}, "}") + "}\n"
	for _, record := range unit.Records {
		source += fmt.Sprintf("record %s(%s);\n", record.Name, csharpParams(record.Fields, "property: System.Text.Json.Serialization.JsonPropertyName"))
	}
	config := fmt.Sprintf(`{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "%s.0.0"},
	"configProperties": {"System.Globalization.Invariant": true}}}`, major)
	return toolchain.Wrapper{
		Files:  map[string]string{"AelFunctions.cs": source, "AelMain.cs": mainSource, "functions.runtimeconfig.json": config},
		Source: "AelFunctions.cs",
		Build: toolchain.Step{
			Tool: "sdk/" + major + ".*/Roslyn/bincore/csc.dll",
			Args: []string{
				"-nologo", "-noconfig", "-nostdlib", "-warn:0", "-nullable:annotations", "-debug:embedded", "-utf8output",
				"-out:functions.dll", "AelFunctions.cs", "AelMain.cs",
			},
			Each: "packs/Microsoft.NETCore.App.Ref/" + major + ".*/ref/net*/*.dll", EachPrefix: "-r:",
		},
		Program: "functions.dll",
	}, nil
}

func csharpParams(fields []toolchain.Field, attribute string) string {
	var params []string
	for _, field := range fields {
		params = append(params, fmt.Sprintf("[%s(%q)] %s @%s", attribute, field.Name, csharpType(field.Type), toolchain.Word(field.Name)))
	}
	return strings.Join(params, ", ")
}

func csharpType(t *toolchain.Type) (name string) {
	switch {
	case t == nil:
		return "void"
	case t.Kind == "record":
		name = t.Name
	case t.Kind == "list":
		name = "List<" + csharpType(t.Elem) + ">"
	case t.Kind == "map":
		name = "Dictionary<string, " + csharpType(t.Elem) + ">"
	default:
		name = map[string]string{"bool": "bool", "int": "long", "float": "double", "text": "string", "bytes": "byte[]", "json": "System.Text.Json.Nodes.JsonNode"}[t.Kind]
	}
	if t.Optional {
		return name + "?"
	}
	return name
}
