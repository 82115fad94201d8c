package messages

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// A Listed is a [run.Callable] as clients see it, with its types in JSON Schema.
type Listed struct {
	run.Callable
	Input  jsontext.Value `json:"input,omitzero"`
	Result jsontext.Value `json:"result"`
}

// List describes what a caller may call. It is never nil.
func List(callables []run.Callable) []Listed {
	listed := make([]Listed, len(callables))
	for i, callable := range callables {
		listed[i] = Listed{Callable: callable, Result: callable.Result.JSONSchema(shape.SchemaOptions{})}
		if callable.Input != nil {
			listed[i].Input = callable.Input.JSONSchema(shape.SchemaOptions{Input: true})
		}
	}
	return listed
}
