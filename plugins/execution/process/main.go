// Command process is the pack that runs an executable, with no shell between.
package main

import "github.com/ael-lang/ael/schemas/sdk"

func main() { sdk.ServeRuntime(sdk.Executable{}) }
