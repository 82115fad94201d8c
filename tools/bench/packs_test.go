package bench

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/ael-lang/ael/e2e/packs/registryrig"
	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/registry/packtest"
	"github.com/ael-lang/ael/sign"
)

func BenchmarkAddPack(b *testing.B) {
	oras, cosign := rig.Need(b, "oras"), rig.Need(b, "cosign")
	r := registryrig.Start(b, b.TempDir())
	signer, key := packtest.NewKey(b)
	packtest.Pack{Name: "acme/python", Version: "1.0.0", Program: registryrig.BundledProgram("python")}.Publish(b, r.URL, signer)
	p := rig.New(b, map[string]string{"ael.cue": registryrig.Declare(r.URL, key)})
	release := r.Host + "/acme/python:1.0.0"
	comparison{
		name: "Adding a pack", rounds: 15, target: 0.5,
		ours: side{"ael pack add", func() error {
			// With no lock file, store or cache, as on a new machine.
			p.Home = b.TempDir()
			return errors.Join(p.Command("pack", "add", "acme/python@1.0.0").Run(), os.Remove(filepath.Join(p.Dir, "ael.lock")))
		}},
		baseline: side{"oras pull and cosign verify", func() error {
			return errors.Join(
				exec.Command(oras, "pull", "--plain-http", "--platform", pack.ThisPlatform, "--output", b.TempDir(), release).Run(),
				exec.Command(cosign, "verify", "--key", key, "--insecure-ignore-tlog", release).Run())
		}},
	}.run(b)
}

func BenchmarkRegistryMemory(b *testing.B) {
	r := registryrig.Start(b, b.TempDir())
	signer, _ := packtest.NewKey(b)
	program := make([]byte, 100e6)
	rand.Read(program)
	copy(program, packtest.Program(""))
	index := packtest.Pack{Name: "acme/large", Version: "1.0.0", Program: program}.Publish(b, r.URL, signer)
	pull := side{"pull", func() error {
		repository := packtest.Repository(r.URL, "acme/large")
		verified, err := pack.Fetch(b.Context(), repository, index, "acme/large", "1.0.0", []sign.Key{signer.Public})
		if err != nil {
			return err
		}
		return verified.CopyProgram(b.Context(), io.Discard, repository)
	}}
	if err := together(pull, 50, 50); err != nil {
		b.Fatal(err)
	}
	status := packtest.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", r.Process.Process.Pid)))
	peak := packtest.Must(strconv.ParseInt(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 10, 64))
	memoryUnder("Registry at its peak, with 50 clients pulling 100 MB", peak<<10, 100e6)
}
