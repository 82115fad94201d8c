// Command jvm is the pack that runs a jar, compiled classes or one Java source file.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ael-lang/ael/schemas/sdk"
)

type jvm struct{}

func (jvm) Claims() []string { return []string{"*.jar", "*.java"} }

func (jvm) Probe(sdk.Declaration) (sdk.Probe, error) {
	return sdk.Probe{
		Name:         "Java",
		Command:      "java",
		Args:         []string{"-XX:-UsePerfData", "-XshowSettings:properties", "-version"},
		Stderr:       true,
		Variables:    []string{"JENV_VERSION", "JENV_ROOT", "ASDF_JAVA_VERSION", "MISE_JAVA_VERSION"},
		VersionFiles: []string{".java-version"},
	}, nil
}

func (jvm) Plan(d sdk.Declaration, probed string) (sdk.Plan, error) {
	home, version := property(probed, "java.home"), property(probed, "java.version")
	if home == "" || version == "" {
		return sdk.Plan{}, errors.New("it does not answer as Java does")
	}
	// Until Java 9, "1.8.0_392" was the way to write 8.0.392.
	version, old := strings.CutPrefix(strings.Replace(version, "_", ".", 1), "1.")
	plan := sdk.Plan{
		Version:     version,
		Command:     filepath.Join(home, "bin", "java"),
		RuntimeDirs: []string{home},
		LinkedDirs:  []string{filepath.Join(home, "conf"), filepath.Join(home, "lib")},
		CodeFiles:   []string{"*.jar", "*.class", "*.java", "*.so", "*.dylib"},
	}
	var options struct {
		Classpath []string `json:"classpath"`
	}
	if err := d.DecodeOptions(&options); err != nil {
		return sdk.Plan{}, err
	}
	var classpath []string
	for _, written := range options.Classpath {
		path := d.Path(written)
		classpath = append(classpath, path)
		if filepath.Base(path) == "*" {
			plan.CodeDirs = append(plan.CodeDirs, filepath.Dir(path))
		} else {
			plan.Libraries = append(plan.Libraries, path)
		}
	}
	main, err := mainArgs(d, classpath)
	plan.Args = slices.Concat(machineFlags(d.Memory, old), d.Flags, main)
	if err == nil && len(main) > 0 {
		plan.Waiting, err = waiting(d, version, main)
	}
	return plan, err
}

func property(settings, name string) string {
	_, rest, _ := strings.Cut(settings, " "+name+" = ")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

// machineFlags keep the JVM's own messages off standard output, and its files in the run's folders.
func machineFlags(memory int64, old bool) []string {
	flags := []string{
		"-XX:-UsePerfData", "-XX:+DisplayVMOutputToStderr",
		"-Djava.io.tmpdir=" + sdk.TempFolder, "-Duser.home=" + sdk.HomeFolder,
	}
	if !old {
		flags = append(flags, "-Xlog:disable", "-Xlog:all=warning:stderr")
	}
	if mebibytes := memory >> 20; memory > 0 {
		// The JVM needs some tens of mebibytes beside its heap, however small that is.
		flags = append(flags, fmt.Sprintf("-Xmx%dm", max(mebibytes*3/4-64, mebibytes/3, 4)))
	}
	return flags
}

func mainArgs(d sdk.Declaration, classpath []string) ([]string, error) {
	refuse := func(field, message, hint string) ([]string, error) {
		return nil, &sdk.Refusal{Field: field, Message: message, Hint: hint}
	}
	const separator = string(os.PathListSeparator)
	kind := filepath.Ext(d.Program)
	if d.Entry != "" {
		classpath = append([]string{d.Program}, classpath...)
	}
	switch {
	case d.Program == "":
		return nil, nil
	case strings.Contains(strings.Join(classpath, ""), separator):
		return refuse("classpath", "a path on Java's class path cannot have "+separator+" in it", "list each jar or folder by itself, or rename it")
	case kind == ".class":
		return refuse("program", "a .class file is not run by its path", "give the folder of classes as program, and the main class as entry")
	case strings.IndexAny(d.Entry, "-@") == 0:
		return refuse("entry", d.Entry+" is not the name of a class", "put flags in runtime.flags")
	case kind == ".java" && d.Entry != "":
		return refuse("entry", "a .java file runs its first class", "remove entry")
	case kind == ".java" && len(classpath) == 0:
		return []string{"-cp", filepath.Dir(d.Program), d.Program}, nil
	case kind == ".java":
		return []string{"-cp", strings.Join(classpath, separator), d.Program}, nil
	case d.Entry != "":
		return []string{"-cp", strings.Join(classpath, separator), d.Entry}, nil
	case kind != ".jar" && kind != ".war":
		return refuse("program", "a folder of classes needs its main class", `add entry, such as entry: "com.example.Main"`)
	case len(classpath) > 0:
		return refuse("classpath", "Java ignores the class path when it runs a jar by its manifest", `add the main class as entry, such as entry: "com.example.Main"`)
	}
	return []string{"-jar", d.Program}, nil
}

func main() { sdk.ServeRuntime(jvm{}) }
