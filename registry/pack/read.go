package pack

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"

	"github.com/ael-lang/ael/sign/keyid"
)

const chunkSize = 256 << 10

func readJSON(ctx context.Context, from content.Fetcher, at ocispec.Descriptor, what string, into any) error {
	data, err := readDocument(ctx, from, at, what)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return refuse("its %s is not valid: %v", what, err).Hintf(askPublisher)
	}
	return nil
}

func readDocument(ctx context.Context, from content.Fetcher, at ocispec.Descriptor, what string) ([]byte, error) {
	var data bytes.Buffer
	err := copyBlob(ctx, &data, from, at, what, MaxDocumentSize)
	return data.Bytes(), err
}

// copyBlob reads no more than the size that was promised, and fails unless the
// digest is the promised one.
func copyBlob(ctx context.Context, to io.Writer, from content.Fetcher, at ocispec.Descriptor, what string, limit int64) error {
	if at.Digest.Validate() != nil || at.Digest.Algorithm() != digest.SHA256 {
		return refuse("its %s is not named by a SHA-256 digest", what).Hintf(askPublisher)
	}
	if at.Size < 0 || at.Size > limit {
		return refuse("its %s has %d bytes, past the limit of %d MiB", what, at.Size, limit>>20).Hintf(askPublisher)
	}
	blob, err := from.Fetch(ctx, at)
	if errors.Is(err, errdef.ErrNotFound) {
		return refuse("its %s is missing", what).Hintf(askPublisher)
	}
	if err != nil {
		return fmt.Errorf("fetch its %s: %w", what, err)
	}
	defer blob.Close()
	verifier := at.Digest.Verifier()
	size, err := copyBeside(to, verifier, io.LimitReader(blob, at.Size+1), min(at.Size+1, chunkSize))
	switch {
	case err != nil && !errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("fetch its %s: %w", what, err)
	case size < at.Size:
		return refuse("its %s is truncated: %d of %d bytes arrived", what, size, at.Size).Hintf("try again")
	case !verifier.Verified():
		return refuse("its %s has been changed: it does not match the digest %s", what, keyid.Short(at.Digest.String())).Hintf(askPublisher)
	}
	return nil
}

// copyBeside copies to both writers, and to the hash on another processor,
// since hashing is the largest part of a download over a fast link.
func copyBeside(to, hash io.Writer, from io.Reader, chunk int64) (size int64, err error) {
	const chunks = 3
	filled, free := make(chan []byte, chunks), make(chan []byte, chunks)
	for range chunks {
		free <- make([]byte, chunk)
	}
	var hashing sync.WaitGroup
	hashing.Go(func() {
		for data := range filled {
			_, _ = hash.Write(data) // A hash takes everything.
			free <- data[:chunk]
		}
	})
	defer hashing.Wait()
	defer close(filled)
	for {
		data := <-free
		// Whole chunks are written in half the time of the odd sizes that a socket gives.
		count, readErr := io.ReadFull(from, data)
		size += int64(count)
		filled <- data[:count]
		if _, err := to.Write(data[:count]); err != nil || errors.Is(readErr, io.EOF) {
			return size, err
		}
		if readErr != nil {
			return size, readErr
		}
	}
}
