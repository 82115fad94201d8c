package calls

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

const echo = `calls: echo: _sh & {command: "cat", input: {name: string, n: *1 | int, any?: _}, decode: "json", limits: input: "1MiB"}`

func TestInputAsPeopleSaveIt(t *testing.T) {
	p := shell(t, echo)
	const clean = "{\n  \"name\": \"café\"\n}\n"
	littleEndian, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	bigEndian, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{clean, "\uFEFF" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), littleEndian, bigEndian} {
		p.Write("in.json", text)
		wantResult(t, p.Call(run.OK, "echo", "--input", "in.json"), `{"name":"café","n":1}`)
		wantResult(t, p.Call(run.OK, "echo", "--input", "in.json", "n=2"), `{"name":"café","n":2}`)
	}
}

func TestBadInputNamesItsPlace(t *testing.T) {
	p := shell(t, echo)
	p.Write("broken.json", "{\n  \"name\": \"a\",\n}\n")
	wantIn(t, p.Run("call", "echo", "--input", "broken.json").Stderr, "broken.json:", "bad_input", "hint:")
	p.Write("misspelt.json", "{\n  \"namme\": \"a\"\n}\n")
	wantIn(t, p.Run("call", "echo", "--input", "misspelt.json").Stderr, "misspelt.json:2:", "namme", "name")
	if problem := p.Call(run.BadInput, "echo", "name=a", "n=many").Error; problem.Path != "n" {
		t.Errorf("got %+v", problem)
	}
}

func TestInputPastALimitIsRefused(t *testing.T) {
	p := shell(t, echo)
	endless := p.Call(run.BadInput, "echo", "--input", "/dev/zero")
	if endless.Started || endless.Error.Limit != "input" {
		t.Errorf("got %+v", endless.Error)
	}
	p.Write("deep.json", `{"name": "a", "any": `+strings.Repeat("[", 100000))
	wantIn(t, p.Call(run.BadInput, "echo", "--input", "deep.json").Error.Message, "256")
}

func TestALongLineIsRefusedBeforeItEnds(t *testing.T) {
	command := shell(t, echo).Command("call", "echo", "--each", "-", "--limit", "input=1KiB")
	stdin, _ := command.StdinPipe()
	stdout, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	envelopes := bufio.NewScanner(stdout)
	for _, step := range [][2]string{{strings.Repeat(" ", 1<<18), `"limit":"input"`}, {"{}\n" + `{"name": "next"}` + "\n", `"outcome":"ok"`}} {
		_, _ = io.WriteString(stdin, step[0])
		envelopes.Scan()
		wantIn(t, envelopes.Text(), step[1])
	}
	if stdin.Close(); envelopes.Scan() || command.Wait() == nil {
		t.Errorf("it went on to %q, and ended with %v", envelopes.Text(), command.ProcessState)
	}
}

func TestWhatWouldSwellIsRefused(t *testing.T) {
	p := shell(t, `calls: filled: _sh & {command: "true", input: [...{a: *("x" * 10000) | string}]}
calls: listed: _sh & {command: "true", input: l: [...[...int]], args: [{from: "l"}]}
calls: table: _sh & {command: "printf '%10000s\\n' | tr ' ' h; yes | head -n 100000", decode: "csv"}`)
	p.Write("records.json", "["+strings.Repeat("{},", 100000)+"{}]")
	wantIn(t, p.Call(run.BadInput, "filled", "--input", "records.json").Error.Message, "defaults", "64 MiB")
	for _, between := range []string{",", "],["} {
		p.Write("list.json", `{"l": [[`+strings.Repeat(strings.Repeat("1,", 99999)+"1"+between, 3)+"1]]}")
		wantIn(t, p.Call(run.BadInput, "listed", "--input", "list.json").Error.Message, "250000")
	}
	wantIn(t, p.Call(run.Limit, "table").Error.Message, "as JSON", "64MiB")
}

func TestADeadlineTooShortToStartIsADeadline(t *testing.T) {
	shell(t, echo).Call(run.Deadline, "echo", "name=a", "--limit", "deadline=1ns")
}

func TestAFileReplacedDuringTheRunIsNamed(t *testing.T) {
	p := shell(t, `calls: late: _sh & {
	command: "touch out/begun; until [ -e out/go ]; do sleep 0.01; done; cat rates"
	permissions: {read: ["rates"], write: ["out"]}
}`)
	for _, name := range []string{"rates", "next", "out/.keep"} {
		p.Write(name, "")
	}
	command, said := p.Command("call", "late"), &rig.Output{}
	command.Stderr = said
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	rig.Eventually(t, "it has begun", func() bool { return p.Has("out/begun") })
	if err := os.Rename(filepath.Join(p.Dir, "next"), filepath.Join(p.Dir, "rates")); err != nil {
		t.Fatal(err)
	}
	p.Write("out/go", "")
	_ = command.Wait()
	wantIn(t, said.String(), "rates was replaced during the run")
}

func TestAHugeSourceIsRefusedUnread(t *testing.T) {
	p := shell(t, echo)
	p.Call(run.OK, "echo", "name=a")
	for _, name := range []string{"ael.lock", "ael.cue"} {
		if err := os.Truncate(filepath.Join(p.Dir, name), 1<<40); err != nil {
			t.Fatal(err)
		}
		wantIn(t, p.Run("call", "echo", "name=a").Stderr, name, "MiB")
	}
}

func TestEachLineGetsItsEnvelopeInOrder(t *testing.T) {
	p := shell(t, `calls: wait: _sh & {
		command: #"sleep 0.0$(($1 % 3)); echo $1"#, input: n: int, args: [{from: "n"}], result: int, limits: input: "1KiB"}`)
	lines := []string{`{"n": "x"}`, "", `{"n": ` + strings.Repeat("1", 200000) + "}"}
	for n := range 40 {
		lines = append(lines, fmt.Sprintf(`{"n": %d}`, n))
	}
	p.Write("in.jsonl", "\uFEFF"+strings.Join(lines, "\r\n"))
	result := p.Run("call", "wait", "--each", "in.jsonl", "--jobs", "6")
	envelopes := strings.Split(strings.TrimSpace(result.Stdout), "\n")
	if result.Code != run.BadInput.ExitCode() || len(envelopes) != 42 {
		t.Fatalf("exit code %d, %d envelopes:\n%s", result.Code, len(envelopes), result.Stderr)
	}
	wantIn(t, envelopes[0], `"position":"in.jsonl:1:`)
	wantIn(t, envelopes[1], `"position":"in.jsonl:3"`, `"limit":"input"`)
	for n, line := range envelopes[2:] {
		var envelope struct{ Result *int }
		if err := json.Unmarshal([]byte(line), &envelope); err != nil || envelope.Result == nil || *envelope.Result != n {
			t.Errorf("line %d: %s", n, line)
		}
	}
	wantIn(t, result.Stderr, "40 ok, 2 bad_input")

	list := p.Pipe("[\n{\"n\": 1},\n{\"n\": 2}\n]\n", "call", "wait", "--each", "-")
	if wantIn(t, list.Stderr, "one JSON list"); list.Code != run.BadInput.ExitCode() || list.Stdout != "" {
		t.Errorf("a list gave %+v", list)
	}
}
