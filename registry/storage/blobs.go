package storage

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"cuelabs.dev/go/oci/ociregistry"
	"github.com/opencontainers/go-digest"

	"github.com/ael-lang/ael/registry/internal/durable"
	"github.com/ael-lang/ael/schemas/run"
)

// blob embeds the file so that the kernel can send it, with no copy in this process.
type blob struct {
	*os.File
	descriptor ociregistry.Descriptor
}

func (b blob) Descriptor() ociregistry.Descriptor { return b.descriptor }

func (s *Storage) open(descriptor ociregistry.Descriptor, err error) (ociregistry.BlobReader, error) {
	if err != nil {
		return nil, err
	}
	file, err := os.Open(s.blobPath(descriptor.Digest))
	if err != nil {
		return nil, missingAs(ociregistry.ErrBlobUnknown, err)
	}
	return blob{file, descriptor}, nil
}

func (s *Storage) describeBlob(of digest.Digest) (ociregistry.Descriptor, error) {
	info, err := os.Stat(s.blobPath(of))
	if err != nil {
		return ociregistry.Descriptor{}, missingAs(ociregistry.ErrBlobUnknown, err)
	}
	return ociregistry.Descriptor{MediaType: "application/octet-stream", Digest: of, Size: info.Size()}, nil
}

// ResolveBlob describes a blob. All repositories share them, as they share tokens.
func (s *Storage) ResolveBlob(_ context.Context, _ string, of digest.Digest) (ociregistry.Descriptor, error) {
	// A publisher who learns that the blob is here will not send it, so it counts as new.
	_ = os.Chtimes(s.blobPath(of), time.Time{}, time.Now()) // The folder may be read-only.
	return s.describeBlob(of)
}

// MountBlob has nothing to copy.
func (s *Storage) MountBlob(ctx context.Context, _, to string, of digest.Digest) (ociregistry.Descriptor, error) {
	return s.ResolveBlob(ctx, to, of)
}

// GetBlob opens a blob.
func (s *Storage) GetBlob(_ context.Context, _ string, of digest.Digest) (ociregistry.BlobReader, error) {
	return s.open(s.describeBlob(of))
}

// GetBlobRange opens a part of a blob. A negative end is the blob's own.
func (s *Storage) GetBlobRange(ctx context.Context, name string, of digest.Digest, start, end int64) (ociregistry.BlobReader, error) {
	whole, err := s.GetBlob(ctx, name, of)
	if err != nil {
		return nil, err
	}
	if end < 0 {
		end = whole.Descriptor().Size
	}
	return part{whole, io.NewSectionReader(whole.(blob), start, end-start)}, nil
}

type part struct {
	ociregistry.BlobReader
	section io.Reader
}

func (p part) Read(data []byte) (int, error) { return p.section.Read(data) }

// PushBlob stores a blob that comes in one request.
func (s *Storage) PushBlob(ctx context.Context, name string, promised ociregistry.Descriptor, data io.Reader) (ociregistry.Descriptor, error) {
	upload, err := s.PushBlobChunked(ctx, name, 0)
	if err != nil {
		return promised, err
	}
	defer upload.Close()
	if _, err := io.Copy(upload, data); err != nil {
		return promised, errors.Join(err, upload.Cancel())
	}
	return upload.Commit(promised.Digest)
}

// PushBlobChunked starts an upload.
func (s *Storage) PushBlobChunked(ctx context.Context, name string, _ int) (ociregistry.BlobWriter, error) {
	id := rand.Text()
	if err := durable.MakeFolder(s.path("uploads")); err != nil {
		return nil, err
	}
	if err := os.WriteFile(s.path("uploads", id), nil, 0o600); err != nil {
		return nil, err
	}
	return s.PushBlobChunkedResume(ctx, name, id, 0, 0)
}

// PushBlobChunkedResume goes on with an upload at an offset, or at its end if that is -1.
func (s *Storage) PushBlobChunkedResume(_ context.Context, _, id string, offset int64, _ int) (ociregistry.BlobWriter, error) {
	if id == "" || len(id) > 64 || strings.Trim(id, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") != "" {
		return nil, ociregistry.ErrBlobUploadUnknown
	}
	// A second writer could change the bytes after they are hashed.
	if _, busy := s.uploading.LoadOrStore(id, true); busy {
		return nil, fmt.Errorf("%w: another request is writing to it", ociregistry.ErrBlobUploadInvalid)
	}
	u := &upload{storage: s, id: id, offset: offset}
	var err error
	if u.file, err = os.OpenFile(s.path("uploads", id), os.O_RDWR, 0); err == nil {
		u.size, err = u.file.Seek(0, io.SeekEnd)
	}
	// An offset of 0 also stands for the request that closes an upload and brings nothing.
	if err == nil && offset > 0 {
		err = u.checkOffset()
	}
	if err != nil {
		return nil, errors.Join(missingAs(ociregistry.ErrBlobUploadUnknown, err), u.Close())
	}
	return u, nil
}

type upload struct {
	storage *Storage
	id      string
	file    *os.File
	size    int64
	// offset is where the client means to write, or -1.
	offset int64
	// fault is the disk's. It waits for Commit or Close, since ociserver would blame the client for Write's.
	fault error
}

func (u *upload) ID() string     { return u.id }
func (u *upload) Size() int64    { return u.size }
func (u *upload) ChunkSize() int { return 1 }

func (u *upload) checkOffset() error {
	if u.offset >= 0 && u.offset != u.size {
		return fmt.Errorf("%w: the upload is at byte %d, not %d", ociregistry.ErrRangeInvalid, u.size, u.offset)
	}
	return nil
}

func (u *upload) Write(data []byte) (int, error) {
	if err := u.checkOffset(); err != nil {
		return 0, err
	}
	u.offset = -1
	if u.size+int64(len(data)) > u.storage.maxBlob {
		return 0, errors.Join(TooLarge("blob", u.storage.maxBlob), u.Cancel())
	}
	if u.fault == nil {
		_, u.fault = u.file.Write(data)
	}
	u.size += int64(len(data))
	return len(data), nil
}

// TooLarge is the error for content past a limit.
func TooLarge(what string, limit int64) error {
	message := fmt.Sprintf("the %s is past this registry's size limit of %s", what, run.Size(limit))
	return ociregistry.NewHTTPError(ociregistry.NewError(message, "TOO_LARGE", nil), http.StatusRequestEntityTooLarge, nil, nil)
}

func (u *upload) Commit(promised digest.Digest) (ociregistry.Descriptor, error) {
	if u.fault != nil {
		return ociregistry.Descriptor{}, errors.Join(u.fault, u.Cancel())
	}
	actual, err := digest.SHA256.FromReader(io.NewSectionReader(u.file, 0, u.size))
	if err == nil && actual != promised {
		err = ociregistry.ErrDigestInvalid
	}
	if err == nil {
		err = u.file.Sync() // The slow part, done before others have to wait.
	}
	if err == nil {
		err = u.storage.exclusively(func() error { return durable.Commit(u.file, u.storage.blobPath(actual)) })
	}
	if err != nil {
		return ociregistry.Descriptor{}, errors.Join(err, u.Cancel())
	}
	return u.storage.describeBlob(actual)
}

func (u *upload) Cancel() error { return missingAs(nil, os.Remove(u.file.Name())) }

func (u *upload) Close() error {
	defer u.storage.uploading.Delete(u.id)
	if err := u.file.Close(); !errors.Is(err, os.ErrClosed) && !errors.Is(err, os.ErrInvalid) {
		return cmp.Or(u.fault, err)
	}
	return u.fault
}
