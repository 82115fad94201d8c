package storage

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/opencontainers/go-digest"
)

// Collected is what a garbage collection removed.
type Collected struct {
	Files int
	Bytes int64
}

// Collect removes what no tag leads to, such as the parts of a publish that
// was interrupted. It spares all that is newer than the grace period, and so
// may run beside a server. If it cannot read something, it removes nothing.
func (s *Storage) Collect(grace time.Duration) (Collected, error) {
	c := collector{Storage: s, cutoff: time.Now().Add(-grace), live: map[string]bool{}}
	err := s.exclusively(func() error {
		names, err := s.allRepositories()
		if err != nil {
			return err
		}
		for _, name := range names {
			if err := c.markRepository(name); err != nil {
				return err
			}
		}
		return c.sweep(names)
	})
	return c.Collected, err
}

type collector struct {
	*Storage
	Collected
	cutoff time.Time
	// live holds paths.
	live map[string]bool
}

func (c *collector) markRepository(name string) error {
	for _, kind := range []string{"tags", "manifests"} {
		files, err := list(c.inRepository(name, kind))
		if err != nil {
			return err
		}
		for _, file := range files {
			path := c.inRepository(name, kind, file)
			if kind == "manifests" && c.expired(path) != nil {
				continue
			}
			root, err := readDescriptor(path)
			if err == nil {
				err = c.markManifest(name, root.Digest)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *collector) markManifest(name string, of digest.Digest) error {
	link := c.inRepository(name, "manifests", fileName(of))
	if c.live[link] {
		return nil
	}
	c.live[link], c.live[c.blobPath(of)] = true, true
	var parsed manifest
	if err := readJSON(c.blobPath(of), &parsed); err != nil {
		return err
	}
	for _, blob := range parsed.blobs() {
		c.live[c.blobPath(blob.Digest)] = true
	}
	if parsed.Subject != nil {
		c.live[c.inRepository(name, "referrers", fileName(parsed.Subject.Digest), fileName(of))] = true
	}
	referrers, err := list(c.inRepository(name, "referrers", fileName(of)))
	for _, referrer := range referrers {
		err = errors.Join(err, c.markManifest(name, digest.NewDigestFromEncoded(digest.SHA256, referrer)))
	}
	for _, child := range parsed.Manifests {
		err = errors.Join(err, c.markManifest(name, child.Digest))
	}
	return err
}

// sweep removes links before blobs, so that an interrupted one leaves no link to nothing.
func (c *collector) sweep(repositories []string) error {
	var folders []string
	for _, name := range repositories {
		subjects, err := list(c.inRepository(name, "referrers"))
		if err != nil {
			return err
		}
		for _, subject := range subjects {
			folders = append(folders, c.inRepository(name, "referrers", subject))
		}
		folders = append(folders, c.inRepository(name, "manifests"))
	}
	for _, folder := range append(folders, c.path("blobs"), c.path("uploads")) {
		if err := c.sweepFolder(folder); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) sweepFolder(folder string) error {
	files, err := list(folder)
	for _, file := range files {
		path := filepath.Join(folder, file)
		if c.live[path] {
			continue
		}
		if info := c.expired(path); info != nil {
			if err := missingAs(nil, os.Remove(path)); err != nil {
				return err
			}
			c.Files, c.Bytes = c.Files+1, c.Bytes+info.Size()
		}
	}
	return err
}

// expired describes a file that is older than the grace period, and is nil for any other.
func (c *collector) expired(path string) os.FileInfo {
	if info, err := os.Stat(path); err == nil && info.ModTime().Before(c.cutoff) {
		return info
	}
	return nil
}
