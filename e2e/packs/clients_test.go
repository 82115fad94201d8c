package packs

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ael-lang/ael/core/packs/author"
	"github.com/ael-lang/ael/e2e/packs/registryrig"
	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/registry/packtest"
	"github.com/ael-lang/ael/schemas/run"
)

func TestCosignAndWeAcceptEachOthersKeysAndSignatures(t *testing.T) {
	t.Setenv(author.PasswordVariable, "a password")
	keys := rig.New(t, map[string]string{"ael.cue": ""})
	keys.Must("pack", "keygen", "ours")
	tool(t, keys.Dir, "cosign", "generate-key-pair", "--output-key-prefix", "theirs")
	theirs := packtest.Must(author.ReadSigner(filepath.Join(keys.Dir, "theirs.key")))

	for name, r := range map[string]*registryrig.Registry{"ael-registry": registryrig.Start(t, t.TempDir()), "docker-registry": registryrig.StartDocker(t)} {
		t.Run(name, func(t *testing.T) {
			index := packtest.Pack{Name: "acme/exec", Version: "1.0.0"}.Publish(t, r.URL, theirs)
			said := tool(t, keys.Dir, "cosign", "verify", "--key", "theirs.pub", "--insecure-ignore-tlog", r.Host+"/acme/exec:1.0.0")
			if !strings.Contains(said, index.Digest.String()) {
				t.Errorf("cosign verified something else: %s", said)
			}

			index = packtest.Pack{Name: "acme/exec", Version: "2.0.0"}.Publish(t, r.URL)
			p := user(t, r.URL, filepath.Join(keys.Dir, "ours.pub"))
			wantRefusal(t, p.Run("pack", "add", "acme/exec"), run.Unavailable, "unsigned")
			tool(t, keys.Dir, "cosign", "sign", "--key", "ours.key", "--use-signing-config=false", "--tlog-upload=false", r.Host+"/acme/exec@"+index.Digest.String())
			p.Must("pack", "add", "acme/exec")
			p.Must("pack", "verify")
		})
	}
}

func TestOrasAndCranePushPullAndCopy(t *testing.T) {
	r, dir := registryrig.Start(t, t.TempDir()), t.TempDir()
	signer, key := packtest.NewKey(t)
	index := packtest.Pack{Name: "acme/exec", Version: "1.0.0"}.Publish(t, r.URL, signer)
	release := r.Host + "/acme/exec:1.0.0"

	tool(t, dir, "oras", "pull", "--plain-http", "--platform", pack.ThisPlatform, release)
	if !bytes.Equal(packtest.Must(os.ReadFile(filepath.Join(dir, "exec"))), packtest.Program("1.0.0")) {
		t.Error("oras pulled other bytes")
	}
	tool(t, dir, "oras", "push", "--plain-http", r.Host+"/files/one:v1", "exec")
	tool(t, dir, "oras", "cp", "--recursive", "--from-plain-http", "--to-oci-layout", release, "layout:1.0.0")
	user(t, filepath.Join(dir, "layout"), key).Must("pack", "add", "acme/exec")

	tool(t, dir, "tar", "cf", "layer.tar", "exec")
	tool(t, dir, "crane", "append", "--new_layer", "layer.tar", "--new_tag", r.Host+"/images/one:v1")
	tool(t, dir, "crane", "pull", r.Host+"/images/one:v1", "image.tar")
	tool(t, dir, "crane", "push", "image.tar", r.Host+"/images/two:v1")
	tool(t, dir, "crane", "validate", "--remote", r.Host+"/images/two:v1")
	if got := tool(t, dir, "crane", "catalog", r.Host); got != "acme/exec\nfiles/one\nimages/one\nimages/two\n" {
		t.Errorf("the catalog is %q", got)
	}
	if got := tool(t, dir, "crane", "digest", release); strings.TrimSpace(got) != index.Digest.String() {
		t.Errorf("crane saw the digest %s", got)
	}
}

func TestACopyByTagIsUnsignedAndAMirrorIsNot(t *testing.T) {
	first, second := registryrig.Start(t, t.TempDir()), registryrig.StartDocker(t)
	signer, key := packtest.NewKey(t)
	execPack("1.0.0").Publish(t, first.URL, signer)
	connected, remote := user(t, first.URL, key), user(t, second.URL+"/team", key)

	tool(t, "", "crane", "copy", first.Host+"/acme/exec:1.0.0", second.Host+"/team/acme/exec:1.0.0")
	wantRefusal(t, remote.Run("pack", "add", "acme/exec"), run.Unavailable, "ael pack mirror")
	wantNothingAdded(t, remote)

	connected.Must("pack", "add", "acme/exec")
	connected.Must("pack", "mirror", "--to", second.URL+"/team")
	first.Kill()
	remote.Write("ael.lock", string(packtest.Must(os.ReadFile(filepath.Join(connected.Dir, "ael.lock")))))
	wantRefusal(t, remote.Run("call", "greet"), run.Unavailable, "ael pack install")
	remote.Must("pack", "install")
	wantGreeting(t, remote)
	if found := remote.Must("pack", "search", "acme").Stdout; !strings.HasPrefix(found, "acme/exec  1.0.0") {
		t.Errorf("search found %q", found)
	}
}
