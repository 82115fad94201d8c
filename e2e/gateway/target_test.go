package gateway

import (
	"os"
	"strings"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
)

// refusals wants exactly these, each once.
func refusals(t *testing.T, p *rig.Project, flags string, want ...string) {
	t.Helper()
	result := p.Run(append([]string{"check", "--target"}, strings.Fields(flags)...)...)
	ok := (result.Code == 0) == (len(want) == 0) && strings.Count(result.Stderr, "hint: ") == len(want)
	for _, each := range want {
		ok = ok && strings.Contains(result.Stderr, each)
	}
	if !ok {
		t.Errorf("--target %s: want %q, got exit code %d:\n%s", flags, want, result.Code, result.Stderr)
	}
}

const elsewhere = `{address: "127.0.0.1:7443", tls: {ca: "ca.pem", cert: "me.pem", key: "me.key"}}`

func TestABoardNeedsAGatewayForItsCalls(t *testing.T) {
	t.Parallel()
	declarations := `
calls: beep: {pack: "execution/process", program: "true", decode: "none"}
grants: ring: calls: ["beep"]
deployments: field: gateway: "/dev/ttyUSB0"
`
	p := rig.New(t, map[string]string{"ael.cue": declarations, "ring.ael": "node ring() { call.beep(); }"})
	refusals(t, p, "board", "ring.ael:1:20: a board cannot reach the call beep: it has no processes")
	refusals(t, p, "board --deployment field")
	refusals(t, p, "toaster", "no target named")
	for more, want := range map[string]string{
		`expose: ["ring"]`: "does not serve it",
		`callers: door: {device: "/dev/ttyUSB1", calls: ["*"]}`: "no caller is declared",
		`callers: door: {device: "/dev/ttyUSB0", calls: []}`:    "may not use it",
	} {
		p.Write("ael.cue", declarations+more)
		refusals(t, p, "board --deployment field", want)
	}
}

func TestABoardOpensNoSession(t *testing.T) {
	t.Parallel()
	p := rig.New(t, map[string]string{"ael.cue": `
calls: shell: {pack: "execution/terminal", program: "sh", prompt: "> $"}
grants: talk: calls: ["shell"]
deployments: field: gateway: "/dev/ttyUSB0"
`, "talk.ael": "node talk() { call.shell.open().close(); }"})
	refusals(t, p, "board --deployment field", "a board cannot open a session of shell")
}

func TestEachTargetRefusesWhatItCannotRun(t *testing.T) {
	t.Parallel()
	p := rig.New(t, map[string]string{"ael.cue": `
toolchains: python: {version: "3", permissions: "unconfined"}
grants: note: folders: notes: {path: "notes", access: "read"}
deployments: split: place: {parse: ` + elsewhere + `, slug: ` + elsewhere + `, note: "process"}
`, "all.ael": `
edge parsing(text) -> int { mode: request; deadline: 2s; }
edge naming(text) -> text { mode: request; deadline: 2s; }
agent front(input: text) -> int {
    connect parsing to parse;
    connect naming to slug;
    return parsing.request(naming.request(input));
}
isolated node parse(input: text) -> int { return len(input); }
node note(name: text) -> text uses storage { return folder.notes.read_text<64>(name); }
node slug(title: text) -> text { return lowered(title); }
fn python lowered(title: text) -> text {
    return title.lower()
}
`})
	const isolated = "parse must be isolated"
	refusals(t, p, "linux")
	refusals(t, p, "macos", isolated)
	refusals(t, p, "windows", isolated, "python: a function in another language")
	refusals(t, p, "minimal", isolated, "python needs a shell, a runtime")
	refusals(t, p, "board", isolated, "read_text is a file operation", "lowered is in another language")
	refusals(t, p, "windows --deployment split")
	refusals(t, p, "board --deployment split", "the edge parsing is on the network", "the edge naming", "note cannot have a process", "read_text is a file operation")
}

func TestCallsAreRefusedWhereTheyCannotStart(t *testing.T) {
	t.Parallel()
	static, err := os.ReadFile(rig.Binary())
	if err != nil {
		t.Fatal(err)
	}
	p := rig.New(t, map[string]string{"own": string(static), "ael.cue": `
workers: far: ` + elsewhere + `
calls: own: {pack: "execution/process", program: "./own", permissions: "unconfined", limits: memory: "1GiB"}
calls: plain: {pack: "execution/python", program: "plain.py", runtime: version: "3", start: "warm"}
calls: sent: {pack: "execution/python", program: "plain.py", runtime: version: "3", on: "far"}
deployments: image: includes: ["execution/python"]
`})
	refusals(t, p, "macos", "own: the limit on memory", "plain cannot be confined on macOS", "plain cannot be started warm")
	refusals(t, p, "minimal", "plain needs a shell, a runtime")
	refusals(t, p, "minimal --deployment image")
}
