package pack

import (
	"bytes"
	"context"
	"io"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"

	"github.com/ael-lang/ael/sign"
)

// A Proof is the chain from a signature to a program's digest. With it, a pack
// can be verified again with no registry.
type Proof struct {
	Index     ocispec.Descriptor       `json:"index"`
	Signature []byte                   `json:"signature"`
	Documents map[digest.Digest][]byte `json:"documents"`
}

// A Verified is a build that a trusted key has signed under its name and version.
type Verified struct {
	Build
	Signer string
	Proof  Proof
}

// Fetch verifies the release at an index, and reads its build for this platform.
func Fetch(ctx context.Context, from content.ReadOnlyGraphStorage, index ocispec.Descriptor, name, version string, keys []sign.Key) (*Verified, error) {
	signatures, err := Signatures(ctx, from, index)
	if err != nil {
		return nil, err
	}
	return verify(ctx, from, index, name, version, signatures, keys)
}

// Verify follows the proof's chain again.
func (p Proof) Verify(ctx context.Context, name, version string, keys []sign.Key) (*Verified, error) {
	stored := content.FetcherFunc(func(_ context.Context, at ocispec.Descriptor) (io.ReadCloser, error) {
		data, found := p.Documents[at.Digest]
		if !found {
			return nil, errdef.ErrNotFound
		}
		return io.NopCloser(bytes.NewReader(data)), nil
	})
	return verify(ctx, stored, p.Index, name, version, []Signature{{Bundle: p.Signature}}, keys)
}

func verify(ctx context.Context, from content.Fetcher, index ocispec.Descriptor, name, version string, signatures []Signature, keys []sign.Key) (*Verified, error) {
	proof := Proof{Index: index, Documents: map[digest.Digest][]byte{}}
	recording := content.FetcherFunc(func(ctx context.Context, at ocispec.Descriptor) (io.ReadCloser, error) {
		document, err := from.Fetch(ctx, at)
		if err != nil {
			return nil, err
		}
		defer document.Close()
		data, err := io.ReadAll(io.LimitReader(document, at.Size+1))
		proof.Documents[at.Digest] = data
		return io.NopCloser(bytes.NewReader(data)), err
	})
	release, err := ReadRelease(ctx, recording, index)
	if err != nil {
		return nil, err
	}
	signature, err := release.Verify(name, version, signatures, keys)
	if err != nil {
		return nil, err
	}
	build, err := release.Build(ctx, recording, ThisPlatform)
	if err != nil {
		return nil, err
	}
	proof.Signature = signature.Bundle
	return &Verified{Build: *build, Signer: signature.Signer, Proof: proof}, nil
}
