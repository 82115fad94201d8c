package main

import (
	_ "embed"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/schemas/toolchain"
)

//go:embed functions.mjs
var functionsSource string

func (node) Wrap(unit *toolchain.Unit, _ string) (toolchain.Wrapper, error) {
	awaits := regexp.MustCompile(`\bawait\b`)
	_, shared := unit.Hoist(func(string) bool { return false })
	source := unit.Layout(shared, func(f toolchain.Function) string {
		var params []string
		for _, param := range f.Params {
			params = append(params, param.Name)
		}
		// Only what awaits is async, so that the others can call each other plainly.
		keyword := "export function "
		if awaits.MatchString(f.Body) {
			keyword = "export async function "
		}
		return keyword + f.Name + "(" + strings.Join(params, ", ") + ") {"
	}, "}")
	described, err := json.Marshal(unit)
	return toolchain.Wrapper{
		Files:   map[string]string{"ael_functions.mjs": source, "ael_main.mjs": functionsSource, "unit.json": string(described)},
		Source:  "ael_functions.mjs",
		Build:   toolchain.Step{Program: "ael_functions.mjs", Flags: []string{"--check"}},
		Program: "ael_main.mjs", Entry: "call", Function: true,
	}, err
}
