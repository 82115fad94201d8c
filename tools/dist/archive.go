package main

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Every entry has this time, so that archives say nothing of when they were built.
var fixedTime = time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)

// contents adds entries to an archive.
type contents func(*tar.Writer) error

func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 1<<20)
	return errors.Join(write(buffered), buffered.Flush(), file.Close())
}

func writeTar(to io.Writer, add contents) error {
	archive := tar.NewWriter(to)
	return errors.Join(add(archive), archive.Close())
}

func writeTarGz(path string, add contents) error {
	return writeFile(path, func(file io.Writer) error {
		compressed := gzip.NewWriter(file)
		return errors.Join(writeTar(compressed, add), compressed.Close())
	})
}

// installation is the three folders that ael needs, below a prefix.
func (r release) installation(prefix string) contents {
	return func(archive *tar.Writer) error {
		return errors.Join(addFolder(archive, prefix, 0o755, 0), addTrees(archive, prefix+"/", r.dir, "bin", "libexec", "share"))
	}
}

// addTrees gives every file to root, readable by all, whatever the builder's umask.
func addTrees(archive *tar.Writer, prefix, dir string, roots ...string) error {
	var err error
	for _, root := range roots {
		err = errors.Join(err, fs.WalkDir(os.DirFS(dir), root, func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if entry.IsDir() {
				return addFolder(archive, prefix+name, 0o755, 0)
			}
			return addFile(archive, prefix+name, filepath.Join(dir, name))
		}))
	}
	return err
}

func addFile(archive *tar.Writer, name, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	header := &tar.Header{Name: name, Size: info.Size(), Mode: 0o644, ModTime: fixedTime, Format: tar.FormatGNU}
	if info.Mode()&0o100 != 0 {
		header.Mode = 0o755
	}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	return copyFile(archive, path)
}

func addFolder(archive *tar.Writer, name string, mode int64, owner int) error {
	return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: mode, Uid: owner, Gid: owner, ModTime: fixedTime, Format: tar.FormatGNU})
}

func addText(archive *tar.Writer, name, text string) error {
	if err := archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(text)), Mode: 0o644, ModTime: fixedTime}); err != nil {
		return err
	}
	_, err := io.WriteString(archive, text)
	return err
}

func copyFile(to io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}
