// Command bundle writes the bundled registry: packs as a signed OCI layout,
// the public key, and a catalog.
//
//	bundle -out build/share/ael [-key FILE] [-platform OS/ARCH] SOURCE_FOLDER=PROGRAM...
//
// Without -key it signs with a new key, which is never written down.
// It does nothing if no input has changed.
package main

import (
	"context"
	"flag"
	"os"

	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/registry/pack"
)

func main() {
	var job job
	out := flag.String("out", "build/share/ael", "write into this `folder`")
	flag.StringVar(&job.keyFile, "key", "", "sign with the private key in this `file`")
	flag.StringVar(&job.platform, "platform", pack.ThisPlatform, "the programs were built for this `OS/ARCH`")
	flag.StringVar(&job.version, "version", cli.Version, "give the packs this `version`")
	flag.Parse()
	job.out = packs.Bundle(*out)
	if err := job.run(context.Background(), flag.Args()); err != nil {
		cli.PrintError(os.Stderr, err)
		os.Exit(1)
	}
}
