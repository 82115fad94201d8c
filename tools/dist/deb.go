package main

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/ael-lang/ael/core/cli"
)

const summary = "Run the programs you already have as typed, confined tools"

const control = `Package: ael
Version: %s
Architecture: %s
Maintainer: The ael project
Section: devel
Priority: optional
Homepage: https://github.com/ael-lang/ael
Description: ` + summary + `
 One declaration gives an unchanged program checked input and output,
 permissions and limits. The official packs and ael-registry are included.
`

// writeDeb writes an ar archive of three members, which is all that a .deb is.
func (r release) writeDeb(data string) error {
	// To dpkg, it is "~" that marks a pre-release.
	version := strings.Replace(cli.Version, "-", "~", 1)
	format, controls := filepath.Join(r.dir, "debian-binary"), filepath.Join(r.dir, "control.tar.gz")
	err := errors.Join(os.WriteFile(format, []byte("2.0\n"), 0o644), writeTarGz(controls, func(archive *tar.Writer) error {
		return addText(archive, "./control", fmt.Sprintf(control, version, r.processor))
	}))
	if err != nil {
		return err
	}
	return writeFile(filepath.Join(r.out, fmt.Sprintf("ael_%s_%s.deb", version, r.processor)), func(deb io.Writer) error {
		_, err := io.WriteString(deb, "!<arch>\n")
		return errors.Join(err, addMember(deb, "debian-binary", format), addMember(deb, "control.tar.gz", controls), addMember(deb, "data.tar.gz", data))
	})
}

func addMember(deb io.Writer, name, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(deb, "%-16s%-12d%-6d%-6d%-8s%-10d`\n", name, fixedTime.Unix(), 0, 0, "100644", info.Size())
	if err := errors.Join(err, copyFile(deb, path)); err != nil {
		return err
	}
	// Members start at even offsets.
	_, err = io.WriteString(deb, strings.Repeat("\n", int(info.Size()%2)))
	return err
}
