package server

import (
	"context"
	_ "embed"
	"html/template"
	"io"
	"net/http"

	"cuelabs.dev/go/oci/ociregistry"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/registry/storage"
	"github.com/ael-lang/ael/sign"
	"github.com/ael-lang/ael/sign/keyid"
)

//go:embed page.html
var pageSource string

var page = template.Must(template.New("page").Funcs(template.FuncMap{"short": keyid.Short}).Parse(pageSource))

type listedPack struct {
	Name string
	// Versions are newest first, and there is at least one.
	Versions []listedVersion
}

type listedVersion struct {
	*pack.Release
	Tag     string
	Signers []string
}

func (r *Registry) servePage(w http.ResponseWriter, request *http.Request) {
	names, err := ociregistry.All(r.storage.Repositories(request.Context(), ""))
	if err != nil {
		r.writeError(w, request, err)
		return
	}
	var listed []listedPack
	for _, name := range names {
		if versions := (repository{r.storage, name}).versions(request.Context()); len(versions) > 0 {
			listed = append(listed, listedPack{name, versions})
		}
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = page.Execute(w, listed) // The client has gone.
}

// A repository lets the pack package read from the storage.
type repository struct {
	storage *storage.Storage
	name    string
}

// versions leaves out whatever does not read as a pack.
func (r repository) versions(ctx context.Context) []listedVersion {
	tags, _ := ociregistry.All(r.storage.Tags(ctx, r.name, ""))
	var listed []listedVersion
	for _, tag := range pack.Versions(tags) {
		if version, err := r.version(ctx, tag.Original()); err == nil {
			listed = append(listed, version)
		}
	}
	return listed
}

func (r repository) version(ctx context.Context, tag string) (listedVersion, error) {
	version := listedVersion{Tag: tag}
	index, err := r.storage.ResolveTag(ctx, r.name, tag)
	if err != nil {
		return version, err
	}
	if version.Release, err = pack.ReadRelease(ctx, r, index); err != nil {
		return version, err
	}
	signatures, err := pack.Signatures(ctx, r, index)
	for _, signature := range signatures {
		version.Signers = append(version.Signers, sign.ClaimedSigner(signature.Bundle))
	}
	return version, err
}

func (r repository) Fetch(ctx context.Context, blob ocispec.Descriptor) (io.ReadCloser, error) {
	return r.storage.GetBlob(ctx, r.name, blob.Digest)
}

func (r repository) Exists(ctx context.Context, blob ocispec.Descriptor) (bool, error) {
	_, err := r.storage.ResolveBlob(ctx, r.name, blob.Digest)
	return err == nil, nil
}

func (r repository) Predecessors(ctx context.Context, subject ocispec.Descriptor) ([]ocispec.Descriptor, error) {
	return ociregistry.All(r.storage.Referrers(ctx, r.name, subject.Digest, ""))
}
