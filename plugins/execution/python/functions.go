package main

import (
	_ "embed"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/schemas/toolchain"
)

//go:embed functions.py
var functionsSource string

func (python) Wrap(unit *toolchain.Unit, _ string) (toolchain.Wrapper, error) {
	source := unit.Layout(unit.Shared, func(f toolchain.Function) string {
		var params []string
		for _, param := range f.Params {
			params = append(params, param.Name)
		}
		return "def " + f.Name + "(" + strings.Join(params, ", ") + "):"
	}, "")
	described, err := json.Marshal(unit)
	return toolchain.Wrapper{
		Files:   map[string]string{"ael_functions.py": source, "ael_main.py": functionsSource, "unit.json": string(described)},
		Source:  "ael_functions.py",
		Build:   toolchain.Step{Program: "ael_main.py"},
		Program: "ael_main.py", Entry: "call", Function: true,
	}, err
}
