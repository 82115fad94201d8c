// Command dist packages built installations for release.
//
//	dist -from STAGE -out dist OS/ARCH...
//
// STAGE/OS/ARCH is laid out as "make build" leaves it. Each gives a tarball,
// and a Linux one also a Debian package and an OCI image.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/opencontainers/go-digest"
	"golang.org/x/sync/errgroup"

	"github.com/ael-lang/ael/core/cli"
)

// A release is one platform's installation, on its way to the output folder.
type release struct{ dir, system, processor, out string }

func (r release) name() string {
	return fmt.Sprintf("ael-%s-%s-%s", cli.Version, r.system, r.processor)
}

func main() {
	from := flag.String("from", "", "the `folder` that holds OS/ARCH")
	out := flag.String("out", "dist", "write into this `folder`")
	flag.Parse()
	if err := packageAll(*from, *out, flag.Args()); err != nil {
		cli.PrintError(os.Stderr, err)
		os.Exit(1)
	}
}

func packageAll(from, out string, platforms []string) error {
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for _, platform := range platforms {
		r := release{dir: filepath.Join(from, platform), out: out}
		r.system, r.processor, _ = strings.Cut(platform, "/")
		group.Go(func() error { return writeTarGz(filepath.Join(out, r.name()+".tar.gz"), r.installation(r.name())) })
		if r.system == "linux" {
			group.Go(r.packageForLinux)
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return writeChecksums(out)
}

// packageForLinux compresses /usr once, for both the Debian package and the image.
func (r release) packageForLinux() error {
	usr := filepath.Join(r.dir, "usr.tar.gz")
	if err := writeTarGz(usr, r.installation("./usr")); err != nil {
		return err
	}
	if err := r.writeDeb(usr); err != nil {
		return err
	}
	return r.writeImage(context.Background(), usr)
}

func writeChecksums(out string) error {
	entries, err := os.ReadDir(out)
	if err != nil {
		return err
	}
	var sums []byte
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), "ael") || entry.IsDir() {
			continue
		}
		digester := digest.SHA256.Digester()
		if err := copyFile(digester.Hash(), filepath.Join(out, entry.Name())); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%s  %s\n", digester.Digest().Encoded(), entry.Name())
	}
	fmt.Print(string(sums))
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o644)
}
