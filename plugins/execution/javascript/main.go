// Command javascript is the pack that runs JavaScript programs, packages and functions on Node.js.
package main

import (
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"github.com/ael-lang/ael/schemas/sdk"
)

var (
	//go:embed streams.js
	streamsSource string
	//go:embed package.js
	packageSource string
	//go:embed entry.js
	entrySource string
)

type node struct{}

func (node) Claims() []string { return []string{"*.js", "*.mjs", "*.cjs", "#!node"} }

func (node) Probe(sdk.Declaration) (sdk.Probe, error) {
	const facts = "`node ${process.versions.node}\nexecutable ${process.execPath}\nimport ${process.allowedNodeEnvironmentFlags.has('--import')}`"
	return sdk.Probe{
		Name:         "Node.js",
		Command:      "node",
		Args:         []string{"-p", facts},
		Variables:    []string{"NODENV_VERSION", "NODENV_ROOT", "VOLTA_HOME", "ASDF_NODEJS_VERSION", "MISE_NODE_VERSION"},
		VersionFiles: []string{".node-version", ".nvmrc", "package.json"},
	}, nil
}

func (node) Plan(d sdk.Declaration, probed string) (sdk.Plan, error) {
	facts := sdk.ParseFacts(probed)
	if facts.One("node") == "" {
		return sdk.Plan{}, errors.New("it does not answer as Node.js does")
	}
	if facts.One("import") != "true" {
		return sdk.Plan{}, &sdk.Refusal{Message: "it is Node.js " + facts.One("node") + ", and this pack needs 18.18 or later", Hint: "set runtime.path to a newer one"}
	}
	module, err := d.Module()
	plan := sdk.Plan{
		Version:   facts.One("node"),
		Command:   facts.One("executable"),
		Args:      slices.Concat(heapFlags(d.Memory), d.Flags),
		CodeFiles: []string{"*.js", "*.mjs", "*.cjs", "*.ts", "*.mts", "*.cts", "*.node", "*.wasm", "package.json"},
		Nearby:    []string{"node_modules", "package.json"},
	}
	switch {
	case d.Entry != "":
		plan.Adapter, plan.Function = evaluated(entrySource), true
		plan.Args = append(plan.Args, "-e", plan.Adapter, "--", d.Program, module, d.Entry, strconv.FormatBool(d.Keywords))
	case module != "":
		plan.Adapter = evaluated(packageSource)
		plan.Missing = "The package " + module + " cannot be run: "
		plan.Args = append(plan.Args, "-e", plan.Adapter, "--", module)
	default: // A preload leaves the program the main module, as when it is started directly.
		plan.Adapter = streamsSource
		plan.Args = append(plan.Args, "--import", "data:text/javascript,"+url.PathEscape(streamsSource), "--", d.Program)
	}
	plan.Waiting = waiting(d, plan)
	return plan, err
}

// evaluated wraps a script for "node -e", and takes back the globals that it
// adds: an ES module tells by them what kind it is.
func evaluated(script string) string {
	return "((require) => {\n" +
		`for (const name of ["require", "module", "exports", "__filename", "__dirname"]) delete globalThis[name];` + "\n" +
		streamsSource + script + "})(require);\n"
}

// heapFlags leave a quarter of the memory for what lies outside the old generation.
func heapFlags(memory int64) []string {
	if memory == 0 {
		return nil
	}
	mebibytes := memory >> 20
	return []string{
		fmt.Sprintf("--max-old-space-size=%d", max(mebibytes*3/4-16, mebibytes/2, 8)),
		fmt.Sprintf("--max-semi-space-size=%d", min(max(mebibytes/64, 1), 16)),
	}
}

func main() { sdk.ServeRuntime(node{}) }
