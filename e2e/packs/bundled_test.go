package packs

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/e2e/packs/registryrig"
	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/registry/packtest"
	"github.com/ael-lang/ael/schemas/run"
)

func bundledUser(t *testing.T) *rig.Project {
	return rig.New(t, map[string]string{"ael.cue": strings.Replace(greet, "acme/exec", "execution/process", 1)})
}

func TestAChangedByteInTheStoreIsNotStartedAndIsRepaired(t *testing.T) {
	t.Parallel()
	p := bundledUser(t)
	p.Must("pack", "add", "execution/process")
	packtest.Corrupt(stored(p, "programs")[0])
	wantRefusal(t, p.Run("call", "greet"), run.Unavailable, "ael pack install")
	wantRefusal(t, p.Run("pack", "verify"), run.Unavailable, "has been changed")
	p.Must("pack", "install")
	wantGreeting(t, p)
}

func TestInstallingAgainDoesNotDisturbARunningPack(t *testing.T) {
	t.Parallel()
	p := bundledUser(t)
	p.Must("pack", "add", "execution/process", "server/http")
	server := p.Serve("--http", "127.0.0.1:0")
	for _, program := range stored(p, "programs") {
		packtest.Check(os.Chmod(program, 0o644)) // Now it counts as damaged, and is replaced.
	}
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if result := p.Run("pack", "add", "server/http"); result.Code != 0 {
				t.Error(result.Stderr)
			}
		})
	}
	group.Wait()
	p.Must("pack", "verify", "server/http")
	tool(t, "", "curl", "--fail", strings.TrimSuffix(server.Printed["http"], "/")+"/healthz")
}

func TestEachBuildSignsAndInstallsItsOwnPacks(t *testing.T) {
	prefix := t.TempDir()
	for _, folder := range []string{"bin", "libexec"} {
		packtest.Check(os.CopyFS(filepath.Join(prefix, folder), os.DirFS(filepath.Join(rig.Prefix(), folder))))
	}
	t.Setenv("AEL_PREFIX", prefix)
	bundle := packs.Bundle(filepath.Join(prefix, "share", "ael"))
	build := func(packs ...string) string {
		tool(t, rig.Checkout(), filepath.Join(rig.Checkout(), "build", "tools", "bundle"), append([]string{"-out", string(bundle)}, packs...)...)
		return string(packtest.Must(os.ReadFile(bundle.Key())))
	}
	const process = "plugins/execution/process=build/packs/process"
	p := bundledUser(t)
	emptyKey := build()
	wantRefusal(t, p.Run("pack", "add", "execution/process"), run.Unavailable, "built with no packs")

	key := build(process)
	if key == emptyKey || build(process) != key {
		t.Error("a bundle should be made again when, and only when, an input changes")
	}
	packtest.Check(os.WriteFile(bundle.Key(), []byte(emptyKey), 0o644))
	wantRefusal(t, p.Run("pack", "add", "execution/process"), run.Unavailable, "signed by another key")
	packtest.Check(os.WriteFile(bundle.Key(), []byte(key), 0o644))
	blob := filepath.Join(bundle.Registry(), "blobs", "sha256", digest.FromBytes(registryrig.BundledProgram("process")).Encoded())
	packtest.Corrupt(blob)
	wantRefusal(t, p.Run("pack", "add", "execution/process"), run.Unavailable, "has been changed")
	wantNothingAdded(t, p)

	packtest.Corrupt(blob) // This changes the byte back.
	p.Must("pack", "add", "execution/process")
	build(process, "plugins/execution/shell=build/packs/shell")
	wantGreeting(t, p)
	if records := stored(p, "records"); len(records) != 2 {
		t.Errorf("the new build's pack was not verified for itself: %v", records)
	}

	build("-version", "9.0.0-rc.1", process)
	wantRefusal(t, p.Run("call", "greet"), run.Unavailable, "ael pack update")
	p.Must("pack", "update")
	wantGreeting(t, p)
}
