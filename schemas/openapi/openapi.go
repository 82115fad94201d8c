// Package openapi describes a project's HTTP interface in OpenAPI 3.1.
//
// The server and "ael export openapi" both use it, so it links no HTTP library.
package openapi

import (
	_ "embed" // for the part that is the same in every project
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

//go:embed common.json
var common []byte

type object = map[string]any

type document struct {
	OpenAPI    string                    `json:"openapi"`
	Info       object                    `json:"info"`
	Security   any                       `json:"security"`
	Paths      object                    `json:"paths"`
	Components map[string]map[string]any `json:"components"`
}

// Document returns the indented document for these calls.
func Document(title, version string, callables []run.Callable) ([]byte, error) {
	var doc document
	if err := json.Unmarshal(common, &doc); err != nil {
		return nil, err
	}
	doc.Info = object{"title": title, "version": version}
	for _, callable := range callables {
		doc.Paths["/v1/calls/"+callable.Name] = object{"post": doc.operation(callable)}
	}
	return json.Marshal(&doc, json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
}

func (d *document) operation(callable run.Callable) object {
	result := d.addType(callable.Name+"_result", callable.Result, false)
	d.Components["schemas"][callable.Name+"_ok"] = object{"allOf": []any{
		ref("schemas", "Envelope"),
		object{"type": "object", "properties": object{"result": result}},
	}}
	operation := object{
		"operationId": callable.Name,
		"parameters":  []any{ref("parameters", "Prefer"), ref("parameters", "IdempotencyKey"), ref("parameters", "Deadline")},
		"responses": object{
			"200": object{
				"description": "The outcome is ok. A stream that has begun has this status whatever its outcome.",
				"headers": object{
					"Server-Timing": ref("headers", "Timing"), "Ael-Tokens-Input": ref("headers", "Tokens"),
					"Ael-Tokens-Output": ref("headers", "Tokens"), "Ael-Tokens-Total": ref("headers", "Tokens"),
				},
				"content": object{
					"application/json":  object{"schema": ref("schemas", callable.Name+"_ok")},
					"text/event-stream": object{"schema": ref("schemas", "Events")},
				},
			},
			"202":     ref("responses", "Running"),
			"422":     ref("responses", "NotOK"),
			"default": ref("responses", "NothingRan"),
		},
	}
	if callable.Description != "" {
		operation["summary"], _, _ = strings.Cut(callable.Description, "\n")
		operation["description"] = callable.Description
	}
	if callable.Input != nil {
		input := d.addType(callable.Name+"_input", callable.Input, true)
		operation["requestBody"] = object{"required": true, "content": object{"application/json": object{"schema": input}}}
	}
	return operation
}

func (d *document) addType(name string, of *shape.Shape, input bool) object {
	d.Components["schemas"][name] = of.JSONSchema(shape.SchemaOptions{Input: input, At: "#/components/schemas/" + name})
	return ref("schemas", name)
}

func ref(section, name string) object { return object{"$ref": "#/components/" + section + "/" + name} }
