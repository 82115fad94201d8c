package main

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ael-lang/ael/schemas/sdk"
	"github.com/ael-lang/ael/schemas/toolchain"
)

var (
	//go:embed functions/AelBuild.java
	buildSource string
	//go:embed functions/AelMain.java
	mainSource string
	//go:embed functions/AelJson.java
	jsonSource string
)

func (jvm) Wrap(unit *toolchain.Unit, version string) (toolchain.Wrapper, error) {
	if major, _ := strconv.Atoi(strings.FieldsFunc(version+".0", func(r rune) bool { return r < '0' || r > '9' })[0]); major < 17 {
		return toolchain.Wrapper{}, &sdk.Refusal{Field: "runtime.version", Message: "functions need Java 17 or later, and this is " + version, Hint: "pin a newer JDK"}
	}
	imports, shared := unit.Hoist(func(line string) bool { return strings.HasPrefix(line, "import ") })
	source := "import java.util.*; " + imports + "final class AelFunctions { " + unit.Layout(shared, func(f toolchain.Function) string {
		return fmt.Sprintf("static %s %s(%s) throws Exception {", javaType(f.Result, false), f.Name, javaParams(f.Params))
	}, "}")
	for _, record := range unit.Records {
		source += fmt.Sprintf("record %s(%s) {}\n", record.Name, javaParams(record.Fields))
	}
	return toolchain.Wrapper{
		Files:   map[string]string{"AelFunctions.java": source + "}\n", "AelBuild.java": buildSource, "AelMain.java": mainSource, "AelJson.java": jsonSource},
		Source:  "AelFunctions.java",
		Build:   toolchain.Step{Program: "AelBuild.java"},
		Program: "classes", Entry: "AelMain",
	}, nil
}

func javaParams(fields []toolchain.Field) string {
	// Keywords, and the methods that a record's fields may not be named after.
	reserved := strings.Fields(`abstract assert boolean break byte case catch char class const continue default do double else enum
		extends false final finally float for goto if implements import instanceof int interface long native new null package private
		protected public return short static strictfp super switch synchronized this throw throws transient true try void volatile while
		_ clone finalize getClass hashCode notify notifyAll toString wait`)
	var params []string
	for _, field := range fields {
		name := toolchain.Word(field.Name)
		if slices.Contains(reserved, name) {
			name += "_"
		}
		params = append(params, fmt.Sprintf("@AelMain.Name(%q) %s %s", field.Name, javaType(field.Type, false), name))
	}
	return strings.Join(params, ", ")
}

func javaType(t *toolchain.Type, boxed bool) string {
	switch {
	case t == nil:
		return "void"
	case t.Kind == "record":
		return t.Name
	case t.Kind == "list":
		return "java.util.List<" + javaType(t.Elem, true) + ">"
	case t.Kind == "map":
		return "java.util.Map<String, " + javaType(t.Elem, true) + ">"
	}
	name := map[string]string{"bool": "boolean", "int": "long", "float": "double", "text": "String", "bytes": "byte[]", "json": "Object"}[t.Kind]
	if (boxed || t.Optional) && t.Kind != "bytes" {
		return strings.ToUpper(name[:1]) + name[1:]
	}
	return name
}
