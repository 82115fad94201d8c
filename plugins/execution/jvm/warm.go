package main

import (
	"archive/zip"
	"bytes"
	_ "embed"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ael-lang/ael/schemas/sdk"
)

var (
	//go:embed warm/AelWarm.java
	warmSource string
	// tools/adapters.sh compiles it, since a host may have no compiler.
	//go:embed warm/AelWarm.class
	warmClass []byte
)

// Other flags may run code or write files as the JVM starts, or change what it runs.
var (
	plainFlag = regexp.MustCompile(`^(-D|-Xm[nsx]|-Xss|-Xint$|-Xshare:(off|auto)$|-server$|-[ed]s?a(:|$)|--add-(opens|exports|modules|reads)|--enable-|[\w.]+(/[\w.]+)?=|` +
		`-XX:[-+]?(Use|Tiered|Max|Min|Initial|ActiveProcessorCount|ReservedCodeCacheSize|ExitOnOutOfMemoryError))`)
	loadingFlag = regexp.MustCompile(`^-D(java\.system\.class\.loader|java\.security\.manager|com\.sun\.management|sun\.java\.command)`)
)

// waiting is nil where the adapter could not run the program just as Java would.
func waiting(d sdk.Declaration, version string, main []string) (*sdk.Waiting, error) {
	major, _ := strconv.Atoi(regexp.MustCompile(`^\d*`).FindString(version))
	if major < 17 || slices.ContainsFunc(d.Flags, func(flag string) bool { return !plainFlag.MatchString(flag) || loadingFlag.MatchString(flag) }) {
		return nil, nil //nolint:nilnil // The call is then cold.
	}
	// The adapter is on the boot class path, where the program does not find it and its frames can be hidden.
	flags := []string{"-Xbootclasspath/a:" + sdk.AdapterFile, "--add-exports=java.base/sun.launcher=ALL-UNNAMED", "-cp", main[1]}
	kind, what := "class", main[len(main)-1]
	switch {
	case main[0] == "-jar" && strings.Contains(what, string(filepath.ListSeparator)):
		return nil, nil //nolint:nilnil // No class path can name it.
	case main[0] == "-jar":
		kind = "jar"
	case filepath.Ext(d.Program) == ".java":
		kind, flags = "source", append(flags, "--add-modules=ALL-DEFAULT", "--add-exports=jdk.compiler/com.sun.tools.javac.launcher=ALL-UNNAMED")
	}
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	entry, err := archive.CreateHeader(&zip.FileHeader{Name: "AelWarm.class"})
	if err == nil {
		_, err = entry.Write(warmClass)
	}
	err = errors.Join(err, archive.Close())
	return &sdk.Waiting{
		Args:    slices.Concat(machineFlags(d.Memory, false), d.Flags, flags, []string{"AelWarm", kind, what, sdk.Counted}),
		Adapter: warmSource, File: jar.Bytes(), Extension: ".jar",
		Unless: []string{"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"},
	}, err
}
