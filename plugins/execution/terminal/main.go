// Command terminal is the pack that runs an executable on a pseudo-terminal.
package main

import "github.com/ael-lang/ael/schemas/sdk"

func main() { sdk.ServeRuntime(sdk.Executable{Terminal: true}) }
