package server

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/text/encoding/unicode"

	"github.com/ael-lang/ael/registry/client"
	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/registry/packtest"
	"github.com/ael-lang/ael/registry/storage"
	"github.com/ael-lang/ael/sign"
	"github.com/ael-lang/ael/sign/keyid"
)

const tokenFile = "# who may do what\nci write w:secret\n\nlaptop\tread\tr-secret\n"

var ruby = packtest.Pack{Name: "acme/ruby", Version: "1.0.0", Platforms: []string{"plan9/arm", pack.ThisPlatform}}

type fixture struct {
	*Registry
	t        *testing.T
	url, dir string
}

func start(t *testing.T, tokenFile string) *fixture {
	f := &fixture{t: t, dir: t.TempDir()}
	var tokens Tokens
	if tokenFile != "" {
		tokens = packtest.Must(ParseTokens("tokens.txt", strings.NewReader(tokenFile)))
	}
	f.Registry = New(packtest.Must(storage.Open(f.dir, 4096)), tokens, slog.New(slog.DiscardHandler))
	server := httptest.NewServer(f.Registry)
	t.Cleanup(server.Close)
	f.url = server.URL
	t.Setenv(client.TokenVariable, "w:secret@"+server.Listener.Addr().String())
	return f
}

// want makes a request, written "METHOD PATH", with headers in pairs.
func (f *fixture) want(status int, token, line string, body io.Reader, headers ...string) (string, http.Header) {
	f.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request := packtest.Must(http.NewRequest(method, f.url+path, body))
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	packtest.Check(err)
	defer response.Body.Close()
	text := string(packtest.Must(io.ReadAll(response.Body)))
	if response.StatusCode != status {
		f.t.Errorf("%s: want %d, got %d: %s", line, status, response.StatusCode, text)
	}
	return text, response.Header
}

func (f *fixture) write(status int, line string, body io.Reader, headers ...string) (string, http.Header) {
	f.t.Helper()
	return f.want(status, "w:secret", line, body, headers...)
}

func TestTokensDecideWhoReadsAndWrites(t *testing.T) {
	f := start(t, tokenFile)
	ruby.Publish(t, f.url)
	for _, path := range []string{"/", "/metrics", "/v2/", "/v2/_catalog", "/v2/acme/ruby/manifests/1.0.0"} {
		f.want(401, "", "GET "+path, nil)
		f.want(401, "laptop", "GET "+path, nil)
		f.want(200, "r-secret", "GET "+path, nil)
	}
	f.want(200, "", "GET /healthz", nil)
	f.want(403, "r-secret", "POST /v2/acme/ruby/blobs/uploads/", nil)
	f.write(202, "POST /v2/acme/ruby/blobs/uploads/", nil)
	f.write(403, "POST /v2/acme/ruby/blobs/uploads/", nil, "Sec-Fetch-Site", "cross-site")
	if metrics, _ := f.write(200, "GET /metrics", nil); !strings.Contains(metrics, `ael_registry_requests_total{code="403",method="post"} 2`) {
		t.Errorf("the refusals were not counted:\n%s", metrics)
	}
	packtest.Check(os.RemoveAll(f.dir))
	f.want(503, "", "GET /healthz", nil)
}

func TestWithNoTokensItIsReadOnlyAndLocal(t *testing.T) {
	f := start(t, "")
	f.want(200, "", "GET /v2/", nil)
	f.want(403, "", "GET /v2/", nil, "Host", "packs.example")
	f.write(403, "POST /v2/acme/ruby/blobs/uploads/", nil)
}

func TestAnEndpointThatWouldLeakIsRefused(t *testing.T) {
	for _, c := range []struct {
		tokens string
		at     Endpoint
		want   string
	}{
		{"", Endpoint{Address: ":0"}, "loopback only"},
		{"", Endpoint{Address: "0.0.0.0:0", CertFile: "c", KeyFile: "k"}, "loopback only"},
		{"", Endpoint{Address: "127.0.0.1:0", BehindProxy: true}, "loopback only"},
		{tokenFile, Endpoint{Address: ":0"}, "in the clear"},
		{tokenFile, Endpoint{Address: "127.0.0.1:0", CertFile: "c"}, "cannot load the certificate"},
	} {
		if _, _, err := start(t, c.tokens).Listen(c.at); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestACertificateMayHaveAByteOrderMark(t *testing.T) {
	source := httptest.NewTLSServer(nil)
	defer source.Close()
	pair, path := source.TLS.Certificates[0], filepath.Join(t.TempDir(), "both.pem")
	key, _ := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	saved := fmt.Appendf(nil, "\ufeff%s%s",
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	if err := os.WriteFile(path, saved, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := (Endpoint{CertFile: path, KeyFile: path}).readPair(); err != nil {
		t.Error(err)
	}
}

func TestAPublishedVersionCannotBeChanged(t *testing.T) {
	f := start(t, tokenFile)
	index := ruby.Publish(t, f.url)
	ruby.Publish(t, f.url)
	f.write(403, "PUT /v2/acme/ruby/manifests/1.0.0", strings.NewReader(`{"manifests": []}`), "Content-Type", index.MediaType)
	for _, path := range []string{"manifests/1.0.0", "manifests/" + index.Digest.String(), "blobs/" + index.Digest.String()} {
		f.write(405, "DELETE /v2/acme/ruby/"+path, nil)
	}
	text, _ := f.write(200, "GET /v2/acme/ruby/manifests/1.0.0", nil)
	f.write(201, "PUT /v2/acme/ruby/manifests/1.0.0", strings.NewReader(text), "Content-Type", ocispec.MediaTypeImageManifest)
	if now := packtest.Must(packtest.Repository(f.url, ruby.Name).Resolve(t.Context(), "1.0.0")); now.Digest != index.Digest || now.MediaType != index.MediaType {
		t.Errorf("it has become %v", now)
	}
}

func TestAnUploadIsCheckedAndBounded(t *testing.T) {
	f := start(t, tokenFile)
	sum := digest.FromString("hello world").String()
	begin := func() string {
		_, header := f.write(202, "POST /v2/a/b/blobs/uploads/", nil)
		return header.Get("Location")
	}
	f.write(400, "PUT "+begin()+"?digest="+sum, strings.NewReader("hello there"))
	f.write(413, "PUT "+begin()+"?digest="+sum, strings.NewReader(strings.Repeat("x", 4097)))
	f.write(413, "PATCH "+begin(), io.MultiReader(strings.NewReader(strings.Repeat("x", 4097))))
	f.write(404, "HEAD /v2/a/b/blobs/"+sum, nil)
	f.write(404, "PATCH /v2/a/b/blobs/uploads/Li4vZm9ybWF0", strings.NewReader("the id is ../format"))

	upload := begin()
	f.write(202, "PATCH "+upload, strings.NewReader("hello "), "Content-Range", "0-5")
	f.write(416, "PATCH "+upload, strings.NewReader("world"), "Content-Range", "7-11")
	f.write(416, "PUT "+upload+"?digest="+sum, strings.NewReader("world"), "Content-Range", "7-11")
	f.write(202, "POST /v2/c/d/blobs/uploads/?from=a/b&mount="+sum, nil)
	f.write(201, "PUT "+upload+"?digest="+sum, strings.NewReader("world"), "Content-Range", "6-10")
	if text, _ := f.write(206, "GET /v2/a/b/blobs/"+sum, nil, "Range", "bytes=4-6"); text != "o w" {
		t.Errorf("got %q", text)
	}
	f.write(200, "GET /v2/a/b/blobs/"+sum, nil, "Range", "bytes=-3")
	f.write(201, "POST /v2/c/d/blobs/uploads/?from=a/b&mount="+sum, nil)
}

func TestAnEmptyListingIsAList(t *testing.T) {
	f := start(t, tokenFile)
	ruby.Publish(t, f.url)
	for _, path := range []string{
		"acme/ruby/tags/list?n=0", "acme/ruby/tags/list?last=1.0.0", "_catalog?last=z", "acme/ruby/referrers/" + digest.FromString("x").String(),
	} {
		if text, header := f.write(200, "GET /v2/"+path, nil); !strings.HasSuffix(strings.ReplaceAll(text, " ", ""), ":[]}") || header.Get("Link") != "" {
			t.Errorf("%s: got %s", path, text)
		}
	}
}

func TestAManifestIsAcceptedOnlyWhole(t *testing.T) {
	f := start(t, tokenFile)
	absent := `[{"mediaType": "x", "size": 1, "digest": "` + digest.FromString("x").String() + `"}]`
	put := func(status int, mediaType, text string) {
		t.Helper()
		f.write(status, "PUT /v2/a/b/manifests/1.0.0", strings.NewReader(text), "Content-Type", mediaType)
	}
	put(404, ocispec.MediaTypeImageManifest, `{"layers": `+absent+`}`)
	put(404, ocispec.MediaTypeImageIndex, `{"manifests": `+absent+`}`)
	put(400, ocispec.MediaTypeImageIndex, `{"manifests": `)
	put(400, "text/html", `{}`)
	f.write(404, "GET /v2/a/b/tags/list", nil)
	f.write(404, "GET /v2/"+strings.Repeat("a", 300)+"/manifests/1.0.0", nil)
}

func TestCollectionTakesOnlyWhatNoTagLeadsTo(t *testing.T) {
	f := start(t, tokenFile)
	signer, _ := packtest.NewKey(t)
	index := ruby.Publish(t, f.url, signer)
	blobs := func() int { return len(packtest.Must(os.ReadDir(filepath.Join(f.dir, "blobs")))) }
	whole := blobs()
	packtest.Pack{Name: ruby.Name, Version: "2.0.0"}.Publish(t, f.url, signer)
	packtest.Check(os.Remove(filepath.Join(f.dir, "repositories", "acme+ruby", "tags", "2.0.0")))
	_, upload := f.write(202, "POST /v2/a/b/blobs/uploads/", nil)

	if collected := packtest.Must(f.storage.Collect(Grace)); collected.Files != 0 {
		t.Errorf("%d new files were not spared", collected.Files)
	}
	packtest.Must(f.storage.Collect(-time.Minute))
	if blobs() != whole {
		t.Errorf("%d blobs are left, of which %d are in use", blobs(), whole)
	}
	f.write(404, "GET "+upload.Get("Location"), nil)
	repository := packtest.Repository(f.url, ruby.Name)
	verified := packtest.Must(pack.Fetch(t.Context(), repository, index, ruby.Name, ruby.Version, []sign.Key{signer.Public}))
	packtest.Check(verified.CopyProgram(t.Context(), io.Discard, repository))
}

func TestAFolderThatIsNotOursIsRefused(t *testing.T) {
	for file, want := range map[string]string{"format": `format "2"`, "notes.txt": "neither empty"} {
		dir := t.TempDir()
		packtest.Check(os.WriteFile(filepath.Join(dir, file), []byte("2\n"), 0o644))
		if _, err := storage.Open(dir, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestThePageListsPacksAndKeepsTheirTextAsText(t *testing.T) {
	f := start(t, tokenFile)
	signer, _ := packtest.NewKey(t)
	ruby.Publish(t, f.url, signer)
	f.write(201, "PUT /v2/acme/odd/manifests/0.1.0", strings.NewReader(`{"artifactType": "`+pack.ArtifactType+
		`", "annotations": {"`+ocispec.AnnotationDescription+`": "<script>"}}`), "Content-Type", ocispec.MediaTypeImageIndex)
	text, _ := f.want(200, "r-secret", "GET /", nil)
	for _, want := range []string{"acme/ruby@1.0.0", "plan9/arm", pack.ThisPlatform, keyid.Short(signer.Public.ID), "unsigned", "&lt;script&gt;"} {
		if !strings.Contains(text, want) {
			t.Errorf("the page lacks %q:\n%s", want, text)
		}
	}
}

func TestATokenFileIsReadHoweverItWasSaved(t *testing.T) {
	wide := packtest.Must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(tokenFile))
	for _, text := range []string{"\ufeff" + tokenFile, strings.ReplaceAll(tokenFile, "\n", "\r\n"), wide} {
		start(t, text).want(200, "r-secret", "GET /v2/", nil)
	}
}

func TestAFaultyTokenFileIsRefusedWithoutQuotingIt(t *testing.T) {
	for text, want := range map[string]string{
		"\nci,write,secret":             "tokens.txt:2: the line has 1 words",
		"ci secret write":               "tokens.txt:1: the second word",
		"ci write secret,":              "has a comma",
		"a read secret\nb write secret": "tokens.txt:2: the token is the same as that of a",
		"# nobody":                      "no tokens",
	} {
		if _, err := ParseTokens("tokens.txt", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
