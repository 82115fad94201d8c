// Package release installs ael in each of the ways that it is shipped.
package release

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/e2e/packs/registryrig"
	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/registry/packtest"
	"github.com/ael-lang/ael/schemas/run"
)

// Each pack costs a link and two compressions, and these show all that packaging can get wrong.
const chosenPacks = "PACKS=execution/process execution/python"

func must(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), rig.Need(t, program), args...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return string(output)
}

// wantDemo makes the call of "make demo" with the installation in a folder.
func wantDemo(t *testing.T, prefix string) {
	t.Helper()
	t.Setenv("AEL_PREFIX", prefix)
	p := rig.New(t, nil)
	packtest.Check(os.CopyFS(p.Dir, os.DirFS(filepath.Join(rig.Checkout(), "examples", "first-call"))))
	p.Must("pack", "add", "execution/python")
	if said := p.Must("call", "score", "--input", "claim.json").Stdout; !strings.Contains(said, "C-1042") {
		t.Errorf("the call printed %q", said)
	}
	if offered := p.Must("pack", "search").Stdout; strings.Count(offered, "\n") != 2 {
		t.Errorf("it should have the two chosen packs, and has:\n%s", offered)
	}
	p.Must("pack", "new", "acme/perl")
	must(t, "", filepath.Join(prefix, "bin", "ael-registry"), "--help")
}

func TestFromAGitURL(t *testing.T) {
	if _, err := os.Stat(filepath.Join(rig.Checkout(), ".git")); err != nil {
		rig.Lacking(t, "a git checkout", "clone the project")
	}
	dir := t.TempDir()
	must(t, dir, "git", "clone", "--depth", "1", "file://"+rig.Checkout(), "source")
	must(t, dir, "make", "-C", "source", "install", "PREFIX="+filepath.Join(dir, "first place"), chosenPacks)
	packtest.Check(os.RemoveAll(filepath.Join(dir, "source")))
	packtest.Check(os.Rename(filepath.Join(dir, "first place"), filepath.Join(dir, "moved")))
	wantDemo(t, filepath.Join(dir, "moved"))
}

func TestWhatMakeDistWrites(t *testing.T) {
	dist, keys := t.TempDir(), t.TempDir()
	t.Setenv("COSIGN_PASSWORD", "lasting")
	must(t, keys, rig.Binary(), "pack", "keygen", "release")
	must(t, rig.Checkout(), "make", "dist", "DIST="+dist, "PLATFORMS="+pack.ThisPlatform, "SIGNING_KEY="+filepath.Join(keys, "release.key"), chosenPacks)
	must(t, dist, "sha256sum", "--check", "--strict", "SHA256SUMS")
	name := "ael-" + cli.Version + "-linux-" + runtime.GOARCH

	t.Run("tarball", func(t *testing.T) {
		dir := t.TempDir()
		must(t, dir, "tar", "xf", filepath.Join(dist, name+".tar.gz"))
		must(t, dir, "cmp", filepath.Join(keys, "release.pub"), filepath.Join(name, "share", "ael", "registry.pub"))
		wantDemo(t, filepath.Join(dir, name))
	})
	t.Run("deb", func(t *testing.T) {
		root := t.TempDir()
		packtest.Check(os.MkdirAll(filepath.Join(root, "var", "lib", "dpkg"), 0o755))
		dpkg := []string{"--root", root, "--force-not-root", "--force-bad-path", "--log", filepath.Join(root, "log")}
		must(t, dist, "dpkg", append(dpkg, "--install", packtest.Must(filepath.Glob(filepath.Join(dist, "*.deb")))[0])...)
		wantDemo(t, filepath.Join(root, "usr"))
		must(t, dist, "dpkg", append(dpkg, "--purge", "ael")...)
		if _, err := os.Stat(filepath.Join(root, "usr", "share", "ael")); err == nil {
			t.Error("removing the package left files")
		}
	})
	t.Run("image", func(t *testing.T) { tryImage(t, filepath.Join(dist, name+".oci.tar")) })
}

func tryImage(t *testing.T, archive string) {
	root, config := unpackImage(t, archive)
	wantDemo(t, filepath.Join(root, "usr"))
	if programs := must(t, root, "ls", "usr/bin"); programs != "ael\nael-registry\n" {
		t.Errorf("the image has the programs %q", programs)
	}
	packtest.Check(os.WriteFile(filepath.Join(root, config.WorkingDir, "score.py"), nil, 0o644))
	packtest.Check(os.WriteFile(filepath.Join(root, config.WorkingDir, "ael.cue"), []byte(`
		calls: version: {pack: "execution/process", program: "ael", args: ["--version"]}
		calls: score: {pack: "execution/python", program: "score.py", runtime: version: "3"}`), 0o644))
	user, group, _ := strings.Cut(config.User, ":")
	inImage := func(want run.Outcome, said string, args ...string) {
		t.Helper()
		container := []string{"--unshare-all", "--uid", user, "--gid", group, "--bind", root, "/", "--proc", "/proc", "--dev", "/dev", "--chdir", config.WorkingDir}
		command := exec.CommandContext(t.Context(), rig.Need(t, "bwrap"), slices.Concat(container, config.Entrypoint, args)...)
		command.Env = config.Env
		if output, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != want.ExitCode() || !bytes.Contains(output, []byte(said)) {
			t.Errorf("ael %q: want %s and %q, got %s:\n%s", args, want, said, command.ProcessState, output)
		}
	}
	inImage(run.OK, "added", "pack", "add", "execution/process", "execution/python")
	inImage(run.OK, cli.Version, "call", "version")
	inImage(run.Unavailable, "python3", "call", "score")
}

// unpackImage has a real client take the image and check it, and lays its layers out as a root.
func unpackImage(t *testing.T, archive string) (root string, config ocispec.ImageConfig) {
	layout, root := t.TempDir(), t.TempDir()
	must(t, layout, "tar", "xf", archive)
	image := registryrig.Start(t, t.TempDir()).Host + "/images/ael:" + cli.Version
	must(t, "", "crane", "push", layout, image)
	must(t, "", "crane", "validate", "--remote", image)
	var described ocispec.Image
	packtest.Check(json.Unmarshal([]byte(must(t, "", "crane", "config", image)), &described))
	must(t, layout, "crane", "export", image, "root.tar")
	must(t, root, "tar", "xf", filepath.Join(layout, "root.tar"), "--no-same-owner")
	return root, described.Config
}
