// Command dotnet is the pack that runs a compiled .NET program.
package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/ael-lang/ael/schemas/sdk"
)

type dotnet struct{}

func (dotnet) Claims() []string { return []string{"*.dll"} }

func (dotnet) Probe(d sdk.Declaration) (sdk.Probe, error) {
	if d.Program != "" && !strings.EqualFold(filepath.Ext(d.Program), ".dll") {
		return sdk.Probe{}, &sdk.Refusal{Field: "program", Message: filepath.Base(d.Program) + " is not a .dll", Hint: "build it with dotnet build, and name the .dll that this makes"}
	}
	return sdk.Probe{Name: ".NET", Command: "dotnet", Args: []string{"--list-runtimes"}}, nil
}

func (dotnet) Plan(d sdk.Declaration, probed string) (sdk.Plan, error) {
	// Each line is such as "Microsoft.NETCore.App 10.0.1 [ROOT/shared/Microsoft.NETCore.App]", the oldest first.
	var versions []string
	var root string
	for _, line := range sdk.ParseFacts(probed)["Microsoft.NETCore.App"] {
		version, folder, _ := strings.Cut(strings.TrimSuffix(line, "]"), " [")
		versions, root = append(versions, version), filepath.Dir(filepath.Dir(folder))
	}
	if len(versions) == 0 {
		return sdk.Plan{}, &sdk.Refusal{Message: "it lists no .NET runtime", Hint: "install one, or set runtime.path to another dotnet"}
	}
	plan := sdk.Plan{
		Version: versions[len(versions)-1],
		Command: filepath.Join(root, "dotnet"),
		Args:    []string{"exec"},
		// The debugger's pipes and sockets take time to make, and nobody can reach them.
		Env:         map[string]string{"DOTNET_EnableDiagnostics": "0"},
		RuntimeDirs: []string{filepath.Join(root, "host"), filepath.Join(root, "shared")},
		CodeFiles:   []string{"*.dll", "*.pdb", "*.so", "*.dylib", "*.deps.json", "*.runtimeconfig.json"},
		Watch:       []string{filepath.Join(root, "shared", "Microsoft.NETCore.App")},
	}
	// The host chooses among its runtimes by the program's wish, so it is told which when some will not do.
	if fitting := fit(versions, d.Version); len(fitting) > 0 && len(fitting) < len(versions) {
		plan.Version = fitting[len(fitting)-1]
		plan.Args = append(plan.Args, "--fx-version", plan.Version)
	}
	if d.Memory > 0 {
		plan.Env["DOTNET_GCHeapHardLimit"] = fmt.Sprintf("%X", max(d.Memory*3/4-16<<20, d.Memory/2))
	}
	plan.Args = slices.Concat(plan.Args, d.Flags, []string{d.Program})
	plan.Waiting = waiting(d, plan, versions)
	return plan, nil
}

func fit(versions []string, wanted string) []string {
	constraint, err := semver.NewConstraint(wanted)
	if err != nil {
		return nil // ael reports a malformed range.
	}
	return slices.DeleteFunc(slices.Clone(versions), func(text string) bool {
		release, _, _ := strings.Cut(text, "-")
		version, err := semver.NewVersion(release)
		return err != nil || !constraint.Check(version)
	})
}

func main() { sdk.ServeRuntime(dotnet{}) }
