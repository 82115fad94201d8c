// Command ael runs the programs you already have as typed, confined tools.
//
// Every import here is paid for at each start, so commands that need gRPC,
// CUE, OCI or SQLite are handed to helpers.
package main

import (
	"os"
	"slices"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/core/cli"
)

func main() {
	// Even reading the flags takes long enough to be worth overlapping.
	if slices.Contains(os.Args[1:min(len(os.Args), 4)], "call") {
		box.StartAhead()
	}
	cli.Main(cli.Root(
		initCommand(),
		listCommand(),
		checkCommand(),
		explainCommand(),
		callCommand(),
		runCommand(),
		fmtCommand(),
		cli.Delegated("ael-pack", "build", "Write a folder that runs the project on its own"),
		draftCommand(),
		doctorCommand(),
		trustCommand(),
		exportCommand(),
		cli.Delegated("ael-serve", "serve", "Serve the project over HTTP, gRPC, MCP or a socket"),
		cli.Delegated("ael-serve", "mcp", "Serve the project over MCP on standard input and output"),
		cli.Delegated("ael-serve", "runs", "Show who called what, when, with which outcome"),
		cli.Delegated("ael-serve", "worker", "Run this project's calls for others"),
		cli.Delegated("ael-serve", "host", "Serve a component that a deployment places on the network"),
		cli.Delegated("ael-serve", "certs", "Make an authority, and certificates for workers and their callers"),
		cli.Delegated("ael-pack", "pack", "Add, list, verify and publish packs"),
	))
}
