package main

import (
	_ "embed"
	"slices"

	"github.com/ael-lang/ael/schemas/sdk"
)

var (
	//go:embed warm/AelWarm.cs
	warmSource string
	// tools/adapters.sh compiles it, since a host may have no compiler.
	//go:embed warm/AelWarm.dll
	warmAssembly []byte
)

// waiting is nil where the runtime might pass over the startup hook, and run the program at once.
func waiting(d sdk.Declaration, plan sdk.Plan, versions []string) *sdk.Waiting {
	if len(fit(versions, "<3")) > 0 || slices.Contains(d.Flags, "--runtimeconfig") {
		return nil
	}
	return &sdk.Waiting{
		Args: plan.Args, Adapter: warmSource, File: warmAssembly, Extension: ".dll",
		Env:    map[string]string{"DOTNET_STARTUP_HOOKS": sdk.AdapterFile, "AEL_WARM_COUNTED": sdk.Counted},
		Unless: []string{"DOTNET_STARTUP_HOOKS", "AEL_WARM_COUNTED", "CORECLR_ENABLE_PROFILING", "DOTNET_ENABLE_PROFILING"},
		// The runtime has made the array for Main before it calls a hook.
		EarlyArgs: true,
		// Projects with PublishAot or PublishTrimmed turn hooks off there.
		UnlessBeside: map[string]string{"*.runtimeconfig*.json": "StartupHookProvider"},
	}
}
