package compile_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/project/compile"
	"github.com/ael-lang/ael/schemas/run"
)

var packOptions = map[string]string{
	"test/process":  `program!: string`,
	"test/terminal": `program!: string, prompt?: _, dialog?: _`,
	"test/script":   `program?: string, module?: string, entry?: string, keywords?: bool, runtime!: version!: string`,
	"test/classes":  `program!: string, entry?: string`,
	"test/tuned":    `mode: *"fast" | "small", tuning?: {level?: int & <=10, cache: *true | bool}, labels?: [string]: string`,
}

func findOptions(_, pack string) (string, bool, []string, error) {
	schema, found := packOptions[pack]
	return schema, found, nil, nil
}

func writeFiles(t testing.TB, files map[string]string) (dir string) {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", filepath.Join(root, "home"))
	t.Setenv("AEL_HOME", filepath.Join(root, "home", "ael"))
	dir = filepath.Join(root, "project")
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func compileFiles(t testing.TB, files map[string]string) project.Compiled {
	t.Helper()
	return compile.Project(writeFiles(t, files), findOptions)
}

func mustCompile(t testing.TB, text string) *project.Project {
	t.Helper()
	return sound(t, compileFiles(t, map[string]string{"ael.cue": text}))
}

func sound(t testing.TB, compiled project.Compiled) *project.Project {
	t.Helper()
	if compiled.Project == nil {
		t.Fatal(project.Join(compiled.Problems))
	}
	return compiled.Project
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func TestDefaultsAreFilledIn(t *testing.T) {
	p := mustCompile(t, `
		calls: [_]: {pack: "test/process", program: "cat"}
		calls: bare: {}
		calls: typed: {input: a: int, result: b: int}
		calls: image: decode: "bytes"
		callers: ci: calls: ["bare"]`)
	bare, typed := p.Call("bare"), p.Call("typed")
	equal(t, "bare", []any{bare.Decode, bare.Stdin, bare.Start, bare.Dir, bare.Success}, []any{"text", project.Stdin{}, "cold", p.Dir, []int{0}})
	equal(t, "typed", []any{typed.Decode, typed.Stdin}, []any{"json", project.Stdin{JSON: true}})
	equal(t, "limits", bare.Limits, run.Limits{Deadline: run.Duration(time.Minute), Grace: run.Duration(2 * time.Second), Input: 16 << 20, Output: 16 << 20})
	equal(t, "media type", p.Call("image").MediaType, "application/octet-stream")
	equal(t, "expose", p.Expose, []string{"bare", "typed", "image"})
	equal(t, "tenant", p.Callers["ci"].Tenant, "ci")
}

func TestEveryFieldOfACallIsRead(t *testing.T) {
	p := mustCompile(t, `secrets: key: {file: "~/key", mask: false}
calls: all: {
	description: "All of it."
	pack: "test/script", program: "~/a.py", code: ["lib"]
	runtime: {version: ">=20 <25", path: ".venv/bin/python", flags: ["-O"]}
	input: {name: string, size: w: int, text: string, out: string}
	args: ["", {from: "name", hyphen: true}, {flag: "-s", join: ["w=", {from: "size.w"}]}, {resultFile: true}]
	stdin: from: "text"
	decode: "bytes", mediaType: "image/png", resultFile: "a.png", success: [0, 1]
	env: {A: "a", B: secret: "key", C: from: "out", D: inherit: true}
	dir: "work"
	paths: out: {under: "out", access: "write", overwrite: true}
	permissions: {read: ["/etc/x"], write: ["logs"], network: ["DB.Example.:05432"], sockets: ["s"], devices: ["/dev/x"], spawn: false}
	limits: {deadline: "5s", grace: "1s", input: "1KiB", output: "2KiB", memory: "64MiB", cpu: "3s", processes: 8, temp: "1MB", concurrency: 2}
	start: "warm", confirm: true, repeatable: true
}`)
	got, in, home := *p.Call("all"), func(name string) string { return filepath.Join(p.Dir, name) }, os.Getenv("HOME")
	equal(t, "position", got.At("runtime.version"), "ael.cue:5:12")
	got.Positions, got.Input = nil, nil
	equal(t, "call", got, project.Call{
		Name: "all", Description: "All of it.", Pack: "test/script", Program: home + "/a.py", Code: []string{in("lib")},
		Runtime: project.Runtime{Version: ">=20 <25", Path: in(".venv/bin/python"), Flags: []string{"-O"}},
		Args: []project.Arg{
			{Parts: []project.Value{{}}},
			{Parts: []project.Value{{From: "name"}}, Hyphen: true},
			{Parts: []project.Value{{Text: "w="}, {From: "size.w"}}, Flag: "-s"},
			{Parts: []project.Value{{ResultFile: true}}},
		},
		Stdin: project.Stdin{From: "text"}, Decode: "bytes", MediaType: "image/png", ResultFile: "a.png", Success: []int{0, 1},
		Env: map[string]project.Value{"A": {Text: "a"}, "B": {Secret: "key"}, "C": {From: "out"}, "D": {Inherit: true}},
		Dir: in("work"), Paths: map[string]project.Path{"out": {Under: in("out"), Write: true, Overwrite: true}},
		Permissions: run.Permissions{
			Read: []string{"/etc/x"}, Write: []string{in("logs")}, Network: []string{"db.example:5432"},
			Sockets: []string{in("s")}, Devices: []string{"/dev/x"}, NoSpawn: true,
		},
		Limits: run.Limits{
			Deadline: run.Duration(5 * time.Second), Grace: run.Duration(time.Second), Input: 1024, Output: 2048,
			Memory: 64 << 20, CPU: run.Duration(3 * time.Second), Processes: 8, Temp: 1e6, Concurrency: 2,
		},
		Start: "warm", Confirm: true, Repeatable: true,
	})
	equal(t, "secret", p.Secrets["key"], project.Secret{File: home + "/key", Unmasked: true, Position: "ael.cue:1:10"})
}

func TestAPacksOptionsDecideWhatItsFieldsMean(t *testing.T) {
	p := mustCompile(t, `calls: {
		tuned: {pack: "test/tuned", tuning: level: 3, labels: any: "thing"}
		absent: {pack: "acme/ruby", program: "a.rb", gems: ["json"]}
		function: {pack: "test/script", module: "m", entry: "f", runtime: version: "3"}
		class: {pack: "test/classes", program: "classes", entry: "Main"}
		terminal: {pack: "test/terminal", program: "sh"}
	}`)
	equal(t, "with defaults", canonical(t, p.Call("tuned").Options), `{"labels":{"any":"thing"},"mode":"fast","tuning":{"cache":true,"level":3}}`)
	equal(t, "of a pack not added yet", canonical(t, p.Call("absent").Options), `{"gems":["json"]}`)
	equal(t, "functions", []bool{p.Call("function").Function, p.Call("class").Function}, []bool{true, false})
	equal(t, "terminals", []bool{p.Call("terminal").Terminal, p.Call("class").Terminal}, []bool{true, false})
}

func TestTypesStayAsOpenOrClosedAsWritten(t *testing.T) {
	p := mustCompile(t, `
		#Closed: a: int
		_cat: {pack: "test/process", program: "cat"}
		calls: plain: _cat & {result: a: int}
		calls: closed: _cat & {result: #Closed}`)
	equal(t, "open", []bool{p.Call("plain").Result.Open, p.Call("closed").Result.Open}, []bool{true, false})
	equal(t, "named types", len(p.Types["Closed"].Fields), 1)
}

func TestIncludedFilesShareTheirNames(t *testing.T) {
	p := sound(t, compileFiles(t, map[string]string{
		"ael.cue":       `include: ["cue/types.cue", "cue/calls.cue"], _cat: {pack: "test/process", program: "cat"}`,
		"cue/types.cue": "package types\nimport \"strings\"\n#Name: strings.MinRunes(1)",
		"cue/calls.cue": "include: [\"cue/types.cue\", \"ael.cue\"]\ncalls: a: _cat & {input: name: #Name}",
		"stray.cue":     "not CUE at all {",
	}))
	equal(t, "sources", len(p.Sources), 3)
	equal(t, "position", p.Call("a").At("input"), "cue/calls.cue:2:19")
}

func TestHowAFileIsSavedChangesNothing(t *testing.T) {
	const text = "calls: a: {\n\tpack: \"test/process\"\n\tprogram: \"cat\"\n\targs: [\"\"\"\n\t\tcafé\n\t\tau lait\n\t\t\"\"\"]\n}\n"
	want := mustCompile(t, text).Call("a")
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	for name, saved := range map[string]string{"BOM": "\ufeff" + text, "CRLF": crlf, "CR": strings.ReplaceAll(text, "\n", "\r"), "UTF-16LE": little, "UTF-16BE": big} {
		got := mustCompile(t, saved).Call("a")
		got.Dir = want.Dir
		equal(t, name, got, want)
	}
	latin := compileFiles(t, map[string]string{"ael.cue": strings.ReplaceAll(text, "é", "\xe9")}).Problems
	if len(latin) != 1 || latin[0].Hint != "save the file as UTF-8" {
		t.Errorf("Latin-1: got %v", project.Join(latin))
	}
}

func TestANameMayBeThatOfANodeOnlyWhereThereAreNodes(t *testing.T) {
	p := sound(t, compileFiles(t, map[string]string{"ael.cue": `expose: ["triage"]`, "nodes/triage.node.ael": ""}))
	equal(t, "mentions", p.Mentions, []project.Mention{{Name: "triage", Position: "ael.cue:1:10"}})
}

func TestRegistriesAreUsableWhileCallsHaveFaults(t *testing.T) {
	const registries = `registries: acme: {url: "packs", key: "a.pub"}` + "\n"
	compiled := compileFiles(t, map[string]string{"ael.cue": registries + `calls: a: {pack: "test/process"}`})
	if compiled.Project != nil || len(compiled.Registries["acme"].Keys) != 1 {
		t.Errorf("with a faulty call: got %+v", compiled)
	}
	if compiled := compileFiles(t, map[string]string{"ael.cue": registries + `registries: acme: kye: "b.pub"`}); compiled.Registries != nil {
		t.Errorf("with a faulty registry: got %+v", compiled.Registries)
	}
}

func canonical(t *testing.T, value jsontext.Value) string {
	t.Helper()
	if err := value.Canonicalize(); err != nil {
		t.Fatal(err)
	}
	return string(value)
}

func TestAPackWithBrokenOptionsIsAFaultThatLeavesItsRegistryUsable(t *testing.T) {
	for _, schema := range []string{"runtime!: {version!: string", "x", "1", "_", "[...]", "a: 1\na: 2", "a?: strin"} {
		if fault := compile.CheckOptions("p/options.cue", schema); fault == nil || !strings.HasPrefix(fault.Position, "p/options.cue") {
			t.Errorf("%s: its author gets %+v", schema, fault)
		}
		dir := writeFiles(t, map[string]string{"ael.cue": `calls: a: {pack: "test/broken", bogus: 1}`})
		compiled := compile.Project(dir, func(_, _ string) (string, bool, []string, error) { return schema, true, nil, nil })
		if len(compiled.Problems) != 1 || !strings.Contains(compiled.Problems[0].Message, "test/broken cannot be checked: options.cue") || compiled.Registries == nil {
			t.Errorf("%s: its user gets %v", schema, project.Join(compiled.Problems))
		}
	}
	for name, schema := range packOptions {
		if fault := compile.CheckOptions(name, schema); fault != nil {
			t.Error(fault)
		}
	}
}
