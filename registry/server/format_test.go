package server

import (
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/registry/packtest"
	"github.com/ael-lang/ael/registry/storage"
	"github.com/ael-lang/ael/sign"
)

// The sample stays as it is: a new format gets a new one.
func TestAFolderOfFormatOneIsServedAndNotCollected(t *testing.T) {
	dir, ctx := packtest.Unzip(t, "testdata/format1.zip"), t.Context()
	content := packtest.Must(storage.Open(filepath.Join(dir, "storage"), 4096))
	if collected := packtest.Must(content.Collect(0)); collected.Files != 0 {
		t.Errorf("%d files were taken for garbage", collected.Files)
	}
	server := httptest.NewServer(New(content, nil, slog.New(slog.DiscardHandler)))
	defer server.Close()

	key := packtest.Must(sign.ParseKey(packtest.Must(os.ReadFile(filepath.Join(dir, "acme.pub")))))
	from := packtest.Repository(server.URL, "acme/ruby")
	release := packtest.Must(pack.ReadRelease(ctx, from, packtest.Must(from.Resolve(ctx, "1.0.0"))))
	packtest.Must(release.Verify("acme/ruby", "1.0.0", packtest.Must(pack.Signatures(ctx, from, release.Index)), []sign.Key{key}))
	var program strings.Builder
	packtest.Check(packtest.Must(release.Build(ctx, from, "linux/amd64")).CopyProgram(ctx, &program, from))
	if program.String() != string(packtest.Program("1.0.0")) {
		t.Errorf("the program is %q", program.String())
	}
}
