// Command ael-serve carries out the commands that serve a project and read its
// run records. It is apart from ael because it links gRPC, SQLite and OpenTelemetry.
package main

import (
	"os"

	"github.com/ael-lang/ael/core/cli"
)

func main() {
	cli.Main(cli.Root(serveCommand(), mcpCommand(), runsCommand(), workerCommand(), hostCommand(), componentCommand(), certsCommand(), examineCommand(), invokeCommand("call"), invokeCommand("run")))
}

func notice(err error) { cli.PrintError(os.Stderr, err) }
