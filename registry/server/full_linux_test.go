package server

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/ael-lang/ael/registry/packtest"
)

func TestAFullDiskIsTheRegistrysFaultAndNamesNoPath(t *testing.T) {
	for _, method := range []string{"PUT", "PATCH"} {
		f := start(t, tokenFile)
		_, header := f.write(202, "POST /v2/a/b/blobs/uploads/", nil)
		upload := packtest.Must(filepath.Glob(filepath.Join(f.dir, "uploads", "*")))[0]
		packtest.Check(os.Remove(upload))
		packtest.Check(os.Symlink("/dev/full", upload))
		text, _ := f.write(500, method+" "+header.Get("Location")+"?digest="+digest.FromString("hello").String(), strings.NewReader("hello"))
		if strings.Contains(text, f.dir) {
			t.Errorf("%s: got %s", method, text)
		}
	}
}
