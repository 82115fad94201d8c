// Package types tests how inputs and results are judged, through real calls.
package types

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

func TestScripts(t *testing.T) { rig.Scripts(t, "testdata") }

func TestThePublishedSchemaGivesTheVerdictsOfTheCall(t *testing.T) {
	p := rig.New(t, map[string]string{"ael.cue": `
import "list"

#Tree: {n: int & >0, kids?: [...#Tree]}
calls: echo: {pack: "execution/process", program: "cat", input: {
	whole?: int, part?: float & <10, kind: *"a" | "b", tree?: #Tree, pair?: [string, int]
	tags?: [...=~"^[a-z]+$"] & list.UniqueItems(), note?: string | null, sizes?: [string]: uint8
}}
`}, "execution/process")
	var published jsonschema.Schema
	if err := json.Unmarshal([]byte(p.Must("export", "jsonschema").Stdout), &published); err != nil {
		t.Fatal(err)
	}
	published.Ref = "#/$defs/echo.input"
	schema, err := published.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for input, fits := range map[string]bool{
		`{}`: true, `{"whole":2.0,"part":2}`: true, `{"whole":2.5}`: false, `{"part":10}`: false, `{"kind":"c"}`: false, `{"other":1}`: false,
		`{"tree":{"n":1,"kids":[{"n":1,"kids":[{"n":1,"kids":[{"n":1}]}]}]}}`: true,
		`{"tree":{"n":1,"kids":[{"n":1,"kids":[{"n":1,"kids":[{"n":0}]}]}]}}`: false,
		`{"pair":["a",1],"note":null}`:                                        true, `{"pair":["a",1,2]}`: false, `{"pair":["a"]}`: false,
		`{"tags":["a","b"],"sizes":{"x":255}}`: true, `{"tags":["a","a"]}`: false, `{"tags":["A"]}`: false, `{"sizes":{"x":256}}`: false,
	} {
		var value any
		if err := json.Unmarshal([]byte(input), &value); err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(value); (err == nil) != fits {
			t.Errorf("%s: the schema says %v", input, err)
		}
		if result := p.Pipe(input, "call", "echo", "--input", "-"); (result.Code == 0) != fits {
			t.Errorf("%s: the call says %s", input, result.Stderr)
		}
	}
}

// endless has a check of 8,000,000,000 steps on the list in many.json.
func endless(t *testing.T, deadline string) *rig.Project {
	if runtime.GOOS != "linux" {
		rig.Lacking(t, "/proc", "run it on Linux")
	}
	return rig.New(t, map[string]string{
		"many.json": `{"xs":[` + strings.Repeat("1,", 1999) + `1]}`,
		"ael.cue": fmt.Sprintf(`
#Slow: {xs: [...int], _none: [for a in xs for b in xs for c in xs if a < 0 {a}] & []}
_call: {pack: "execution/process", program: "cat", limits: deadline: %q}
calls: slow_input: _call & {input: #Slow}
calls: slow_result: _call & {input: {...}, result: #Slow}
`, deadline)}, "execution/process")
}

// judges counts the ael-cue processes that work for this project.
func judges(p *rig.Project) (count int) {
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		command, _ := os.ReadFile(folder + "/cmdline")
		if dir, _ := os.Readlink(folder + "/cwd"); dir == p.Dir && strings.HasSuffix(string(command), "ael-cue\x00judge\x00") {
			count++
		}
	}
	return count
}

func TestTheDeadlineEndsACheckThatCUECannotInterrupt(t *testing.T) {
	p := endless(t, "1s")
	for _, name := range []string{"slow_input", "slow_result"} {
		p.Call(run.Deadline, name, "--input", "many.json")
		if left := judges(p); left != 0 {
			t.Errorf("%s left %d processes", name, left)
		}
	}
}

func TestACheckDoesNotOutliveAKilledAel(t *testing.T) {
	p := endless(t, "1h")
	command := p.Command("call", "slow_input", "--input", "many.json")
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	rig.Eventually(t, "CUE is judging", func() bool { return judges(p) == 1 })
	if err := command.Process.Kill(); err != nil || command.Wait() == nil {
		t.Fatalf("ael was not killed: %v", err)
	}
	rig.Eventually(t, "CUE has stopped", func() bool { return judges(p) == 0 })
}

func TestInputPastALimitOfTheChecksIsRefused(t *testing.T) {
	p := rig.New(t, map[string]string{
		"deep.json":  strings.Repeat("[", 1<<20),
		"large.json": `{"a":"` + strings.Repeat("x", 3<<20) + `","n":1}`,
		"ael.cue": `
calls: any: {pack: "execution/process", program: "cat", input: _}
calls: across: {pack: "execution/process", program: "cat", input: {a: string, n: int & <len(a)}}
`}, "execution/process")
	for _, each := range [][3]string{{"any", "deep.json", "256 levels"}, {"across", "large.json", "at most 2MiB"}} {
		if envelope := p.Call(run.BadInput, each[0], "--input", each[1]); envelope.Started || !strings.Contains(envelope.Error.Message, each[2]) {
			t.Errorf("%s: got %+v", each[1], envelope.Error)
		}
	}
	p.Call(run.OK, "any", "--input", "large.json")
}
