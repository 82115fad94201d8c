//go:build linux

package workers

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

const echo = `calls: echo: {pack: "execution/process", program: "cat", input: {n: int, text?: string}, result: {n: int, text?: string}}
`

func TestOutcomesStreamsAndReportsCrossTheLink(t *testing.T) {
	everyWay(t, echo+`
calls: fail: _sh & {command: "printf 'why\\377' >&2; exit 3"}
calls: slow: _sh & {command: "sleep 600", limits: deadline: "10m"}
calls: sure: _sh & {command: "printf yes", confirm: true}`, func(s *site) {
		got := s.caller.Call(run.OK, "echo", "n=9007199254740993")
		s.want("result", string(got.Result), `{"n":9007199254740993}`)
		if r := got.Report; r.QueuedMS == nil || r.TransitMS == nil || r.RunningMS == nil || *r.QueuedMS+*r.TransitMS+*r.RunningMS > *r.ElapsedMS+0.01 {
			s.Fatalf("the report is %+v", r)
		}
		s.want("the worker's record", records(s.home)[0].ID, got.ID)
		s.want("the caller's record", records(s.caller)[0].Worker, "far")

		failed := s.caller.Call(run.Failed, "fail")
		s.want("exit code", *failed.ExitCode, 3)
		s.want("standard error", string(failed.Stderr.Bytes), "why\xff")
		s.want("started", s.caller.Call(run.BadInput, "echo").Started, false)
		s.caller.Call(run.Deadline, "slow", "--limit", "deadline=3s")
		s.caller.Call(run.Denied, "sure")
		s.caller.Call(run.OK, "sure", "--yes")

		large := fmt.Sprintf(`{"n":1,"text":%q}`, strings.Repeat("x", 5<<20))
		s.caller.Write("large.json", large)
		s.want("a large result is whole", string(s.caller.Call(run.OK, "echo", "--input", "large.json").Result) == large, true)
		s.home.Write("ael.cue", echo+`calls: echo: limits: input: "1KiB"`)
		s.want("limit", s.caller.Call(run.BadInput, "echo", "--input", "large.json").Error.Limit, "input")
		s.wantIn(s.caller.Call(run.Unavailable, "fail").Error.Message, "no call named")
		s.wantIn(s.caller.Must("doctor").Stdout, "does not offer fail")
	})
}

func TestTheCallerChecksTheResultAgain(t *testing.T) {
	everyWay(t, echo, func(s *site) {
		s.declare(echo+"calls: echo: result: n: <10", "")
		s.caller.Call(run.OK, "echo", "n=9")
		s.want("path", s.caller.Call(run.BadOutput, "echo", "n=10").Error.Path, "n")
	})
}

func TestSecretsAreTheWorkersOwn(t *testing.T) {
	const calls = `secrets: key: file: "key.txt"
calls: count: _sh & {command: "printf ${#KEY}; echo $KEY >&2", env: KEY: secret: "key"}`
	everyWay(t, calls, func(s *site) {
		s.home.Write("key.txt", "twelve-chars\n")
		got := s.caller.Call(run.OK, "count")
		s.want("its length", string(got.Result), `"12"`)
		s.want("it came back", strings.Contains(*got.Stderr.Text, "twelve"), false)
		s.caller.Must("check")
	})
}

func TestFilesTravelWithTheRun(t *testing.T) {
	const calls = `secrets: key: file: "data/tree/key.txt"
calls: copy: {
	pack: "execution/process", program: "cp", input: {from: string, to: string}, args: ["-R", "--", {from: "from"}, {from: "to"}]
	paths: {from: {under: "data", access: "read"}, to: {under: "made", access: "write"}}
	limits: input: "64KiB"
}`
	everyWay(t, calls, func(s *site) {
		for name, text := range map[string]string{
			"data/a b.txt": "one", "data/tree/deep/run.sh": "#!two", "data/tree/key.txt": "secret", "data/big": strings.Repeat("x", 70<<10), "made/.keep": "",
		} {
			s.caller.Write(name, text)
		}
		s.want("files in the envelope", len(s.caller.Call(run.OK, "copy", "from=a b.txt", "to=new/c.txt").Files), 0)
		s.want("a file", read(s.caller, "made/new/c.txt"), "one")
		s.caller.Call(run.OK, "copy", "from=tree", "to=tree")
		info, err := os.Stat(filepath.Join(s.caller.Dir, "made/tree/deep/run.sh"))
		s.want("a script in a folder can be run", err == nil && info.Mode()&0o100 != 0, true)
		s.want("the caller's secret travelled", s.caller.Has("made/tree/key.txt"), false)

		check(s, os.Symlink("../../ael.cue", filepath.Join(s.caller.Dir, "data/tree/link")))
		for _, args := range [][2]string{{"a b.txt", "new/c.txt"}, {"../ael.cue", "x"}, {"big", "x"}, {"tree", "x"}} {
			s.caller.Call(run.BadInput, "copy", "from="+args[0], "to="+args[1])
		}
		s.caller.Call(run.Limit, "copy", "from=a b.txt", "to=x", "--limit", "output=100B")
		s.caller.Call(run.Unavailable, "copy", "from=a b.txt", "to=x", "--detach")
		s.want("something was written", s.caller.Has("made/x"), false)
	})
}

func TestTheNarrowerPermissionsWin(t *testing.T) {
	const show = `calls: show: {pack: "execution/process", program: "cat", input: file: string, args: [{from: "file"}], permissions: %s}`
	everyWay(t, fmt.Sprintf(show, `read: ["data"]`), func(s *site) {
		s.home.Write("data/a/x", "a")
		s.home.Write("data/b/x", "b")
		s.home.Write("private/x", "private")
		check(s, os.Symlink("../private", filepath.Join(s.home.Dir, "data/link")))
		s.caller.Call(run.OK, "show", "file=data/b/x")
		s.declare(fmt.Sprintf(show, `read: ["data/a"]`), "")
		s.caller.Call(run.OK, "show", "file=data/a/x")
		s.caller.Call(run.Failed, "show", "file=data/b/x")
		for _, more := range []string{`read: ["private"]`, `read: ["data/link"]`, `write: ["data"]`, `network: "any"`, `network: ["localhost:9"]`, `"unconfined"`} {
			s.declare(fmt.Sprintf(show, more), "")
			s.want(more+" started", s.caller.Call(run.Denied, "show", "file=data/a/x").Started, false)
		}
	})
}

func TestOnlyTheAuthoritysCallersGetAnythingRun(t *testing.T) {
	const calls = `calls: mark: _sh & {command: "echo ran >>out/started"}
`
	everyWay(t, calls, func(s *site) {
		s.caller.Must("certs", "--dir", "other")
		s.caller.Must("certs", "--dir", s.certs, "--caller", "guest", "--caller", "stranger")
		s.home.Write("ael.cue", prelude+calls+`callers: {caller: calls: ["*"], guest: calls: []}`)
		for files, want := range map[string]run.Outcome{
			`cert: "other/caller.pem", key: "other/caller.key"`: run.Unavailable,
			`ca: "other/ca.pem"`: run.Unavailable,
			fmt.Sprintf(`cert: "%s/guest.pem", key: "%[1]s/guest.key"`, s.certs):       run.Denied,
			fmt.Sprintf(`cert: "%s/stranger.pem", key: "%[1]s/stranger.key"`, s.certs): run.Denied,
		} {
			s.declare(calls, "tls: {"+files+"}")
			s.want(files+" started", s.caller.Call(want, "mark").Started, false)
		}
		s.declare(calls, "")
		s.caller.Call(run.OK, "mark")
		s.want("runs", read(s.home, "out/started"), "ran\n")
	})
}

func TestACallerWithNoCertificateGetsNothingRun(t *testing.T) {
	t.Parallel()
	s := newSite(t, "worker", `calls: mark: _sh & {command: "echo ran >>out/started"}`)
	s.home.Env = append(s.home.Env, "AEL_TOKEN=sesame")
	s.start()
	grpcurl := func(args ...string) error {
		return exec.Command(rig.Need(t, "grpcurl"), append(args, "-cacert", s.certs+"/ca.pem", "-d", `{"call":"mark"}`,
			s.worker.Printed["worker"], "ael.v1.Runner/Run")...).Run()
	}
	check(t, grpcurl("-cert", s.certs+"/caller.pem", "-key", s.certs+"/caller.key"))
	s.want("it was refused", grpcurl("-connect-timeout", "2", "-H", "authorization: Bearer sesame") != nil, true)
	s.want("runs", read(s.home, "out/started"), "ran\n")
}

func TestAFunctionRunsOnAWorkerForANode(t *testing.T) {
	rig.Need(t, "python3")
	t.Parallel()
	const calls = `calls: double: {
	pack: "execution/python", program: "double.py", entry: "double", runtime: version: "3", input: #N, result: #N
}
#N: n: int
`
	s := newSite(t, "worker", calls)
	s.home.Write("double.py", "def double(given):\n    return {'n': 2 * given['n']}\n")
	s.start()
	s.declare(calls+`grants: twice: calls: ["double"]`, "")
	s.caller.Write("nodes/twice.node.ael", "node twice(input: N) -> N {\n    return call.double(call.double(input));\n}\n")
	s.wantIn(s.caller.Must("run", "twice", "n=3").Stdout, "12")
	s.want("runs recorded by the caller", len(records(s.caller)), 3)
}

func TestTheTenantLiesWithinTheCertificates(t *testing.T) {
	everyWay(t, echo, func(s *site) {
		s.declare(echo+`secrets: t: env: "TOKEN"
callers: web: {token: secret: "t", tenant: "acme", calls: ["*"]}`, "")
		s.caller.Must("pack", "add", "server/http")
		s.caller.Env = append(s.caller.Env, "TOKEN=sesame")
		status, _ := post(s.caller.Serve("--http", "127.0.0.1:0"), "echo", `{"n":1}`)
		s.want("status", status, http.StatusOK)
		got := records(s.home)[0]
		s.want("who it was for", got.Caller+" "+got.Tenant+" "+got.OnBehalfOf, "caller caller acme")
	})
}

func TestATerminalWorksThroughAWorker(t *testing.T) {
	everyWay(t, `calls: talk: {pack: "execution/terminal", program: "cat"}`, func(s *site) {
		got := s.caller.Pipe("typed far away\n", "call", "talk", "--attach")
		s.want(got.Stderr, got.Code, 0)
		s.wantIn(got.Stdout, "typed far away")
	})
}

func TestOneProjectCanBeBothCallerAndWorker(t *testing.T) {
	everyWay(t, "", func(s *site) {
		s.declare(echo+"calls: echo: limits: concurrency: 1", "")
		s.caller.Must("pack", "add", "execution/process", "server/grpc")
		kill(s.worker)
		s.home = s.caller
		s.start()
		id := strings.TrimSpace(s.caller.Must("call", "echo", "n=2", "--detach").Stdout)
		s.wantIn(s.caller.Must("runs", id, "--follow").Stdout, `{"n":2}`)
		s.caller.Call(run.OK, "echo", "n=1")
	})
}
