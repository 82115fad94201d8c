package models

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

func TestAToolsOutcomeGoesBackToTheModel(t *testing.T) {
	t.Parallel()
	e := newEndpoint(t)
	p := newProject(t, e, `
calls: [string]: pack: "execution/process"
calls: echo: {program: "cat", input: {n: int}, result: {n: int}}
calls: broken: {program: "false", decode: "none"}
calls: hidden: {program: "true", decode: "none"}
grants: assist: {models: ["main"], calls: ["hidden"], tools: ["echo", "broken"], limits: turns: 2}
`, `node assist() -> text { return model.main.ask<text>("s", "q", [call.echo, call.broken]); }`, "execution/process")

	e.script(uses(`echo {"n": 9007199254740993}`, `echo {"n": "x"}`, `echo {"n`, `broken {}`, `hidden {}`), says("done"))
	envelope := ask(t, p, run.OK, "assist")
	told := e.told()
	for i, want := range []string{`{"outcome":"ok","result":{"n":9007199254740993}}`, `"bad_input"`, `"bad_input"`, `"failed"`, `"denied"`} {
		wantIn(t, told[i], want)
	}
	sent := e.requests()[1]
	if len(sent.Tools) != 2 || sent.Tools[0].Function.Parameters["type"] != "object" || len(sent.Messages[2].Calls) != 5 || sent.Messages[4].Answers != "call_1" {
		t.Errorf("the second turn was %s", sent.Raw)
	}
	wantIn(t, encode(sent.Messages[2].Calls[1]), `"extra_content":{"signature":1}`)
	if total(envelope) != "unknown" {
		t.Errorf("a program ran, whose own use of models is not seen, but the total is %s", total(envelope))
	}

	e.script(uses(`hidden {}`), uses(`echo {"n": 1}`))
	if envelope = ask(t, p, run.Limit, "assist"); envelope.Error.Limit != "turns" || total(envelope) != "220 reported" {
		t.Errorf("want the limit of turns with no program run, got %s", encode(envelope))
	}
}

// notesServer is written on the protocol's official library.
const notesServer = `package main

import (
	"context"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type input struct{ Name string }

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1"}, nil)
	for name, act := range map[string]func(string) ([]byte, error){
		"read.file": os.ReadFile,
		"variable":  func(name string) ([]byte, error) { return []byte("it is " + os.Getenv(name)), nil },
		"crash":     func(string) ([]byte, error) { os.Exit(3); return nil, nil },
		"erase":     func(name string) ([]byte, error) { return nil, os.Remove(name) },
	} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(_ context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
			text, err := act(in.Name)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(text)}}}, nil, err
		})
	}
	server.Run(context.Background(), &mcp.StdioTransport{})
}
`

func TestAServerIsConfinedAndOnlyItsGrantedToolsAreOffered(t *testing.T) {
	t.Parallel()
	e := newEndpoint(t)
	p := newProject(t, e, `
secrets: own: env: "OWN"
mcpServers: notes: {pack: "execution/process", program: "./bin/notes", env: TOKEN: secret: "own", permissions: read: ["notes"]}
mcpServers: gone: {pack: "execution/process", program: "false"}
mcpServers: mute: {pack: "execution/process", program: "sleep", args: ["600"], limits: deadline: "1s"}
grants: [string]: models: ["main"]
grants: assist: tools: ["notes.read.file", "notes.variable", "notes.crash"]
grants: misspelled: tools: ["notes.variabel"]
grants: early: tools: ["gone.*"]
grants: late: tools: ["mute.*"]
`, `
node assist() -> text { return model.main.ask<text>("s", "q", [mcp.notes]); }
node misspelled() -> text { return model.main.ask<text>("s", "q", [mcp.notes]); }
node early() -> text { return model.main.ask<text>("s", "q", [mcp.gone]); }
node late() -> text { return model.main.ask<text>("s", "q", [mcp.mute]); }
`, "execution/process")
	p.Env = append(p.Env, "OWN=the-servers-own")
	p.Write("notes/a.txt", "a granted note")
	p.Write("private/b.txt", "not granted")
	p.Write("source/main.go", notesServer)
	build := exec.Command("go", "build", "-trimpath", "-o", filepath.Join(p.Dir, "bin", "notes"), filepath.Join(p.Dir, "source", "main.go"))
	build.Dir, build.Env = rig.Checkout(), append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}

	e.script(uses(`notes__read_file {"Name": "notes/a.txt"}`, `notes__read_file {"Name": "private/b.txt"}`, `notes__erase {"Name": "notes/a.txt"}`,
		`notes__variable {"Name": "TOKEN"}`, `notes__variable {"Name": "MODEL_KEY"}`, `notes__variable [`, `notes__crash {"Name": ""}`), says("done"))
	ask(t, p, run.OK, "assist")
	told := e.told()
	for i, want := range []string{`"result":"a granted note"`, `"failed"`, `"denied"`, `"it is ***"`, `"it is "`, `"bad_input"`, "exited with status 3"} {
		wantIn(t, told[i], want)
	}
	if sent := e.requests()[0]; len(sent.Tools) != 3 || strings.Contains(sent.Raw, "erase") {
		t.Errorf("the first turn was %s", sent.Raw)
	}

	if got := fmt.Sprint(packsAtWork(t, p, e, "assist")); got != "[our network: false, our files: false our network: false, our files: false]" {
		t.Errorf("the model's pack and the server's client have %s", got)
	}

	e.script()
	wantIn(t, ask(t, p, run.Failed, "misspelled").Error.Hint, "variable")
	wantIn(t, ask(t, p, run.Failed, "early").Error.Message, "the server gone", "status 1")
	wantIn(t, ask(t, p, run.Deadline, "late").Error.Message, "the server mute", "within 1s")

	p.Must("build", "-o", "../built")
	e.script(uses(`notes__read_file {"Name": "notes/a.txt"}`), says("done"))
	built := p.Command("run", "assist")
	built.Dir, built.Path = filepath.Join(p.Dir, "../built"), filepath.Join(p.Dir, "../built/bin/ael")
	built.Env = append(built.Env, "AEL_HOME="+t.TempDir())
	if output, err := built.CombinedOutput(); err != nil {
		t.Fatalf("the built folder: %v: %s", err, output)
	}
	wantIn(t, e.told()[0], "a granted note")
}

func TestAToolNeedsTheApprovalThatItsCallDoes(t *testing.T) {
	t.Parallel()
	e := newEndpoint(t)
	p := newProject(t, e, `
calls: guarded: {pack: "execution/process", program: "true", decode: "none", confirm: true}
calls: large: {pack: "execution/process", program: "seq", args: ["800000"], decode: "text"}
grants: assist: {models: ["main"], tools: ["guarded", "large"], limits: tokens: 2_000_000}
`, `node assist() -> text { return model.main.ask<text>("s", "q", [call.guarded, call.large]); }`, "execution/process")
	e.script(uses(`guarded {}`, `large {}`), says("done"))
	ask(t, p, run.OK, "assist")
	wantIn(t, e.told()[0], `"denied"`)
	if told := e.told()[1]; !strings.HasSuffix(strings.TrimSuffix(strings.TrimSuffix(told, `"}`), `\n`), "800000") {
		t.Errorf("a result of several megabytes ends in %.100s", told[max(0, len(told)-100):])
	}
}
