package calls

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

func terminal(t *testing.T, calls string) *rig.Project {
	t.Helper()
	return shell(t, `_term: pack: "execution/terminal"`+"\n"+calls, "execution/terminal")
}

func TestPythonPrompt(t *testing.T) {
	rig.Need(t, "/usr/bin/python3")
	p := terminal(t, `calls: py: _term & {
		program: "/usr/bin/python3", args: ["-q", "-i"], prompt: ">>> ", input: code: string
		dialog: [{expect: ">>> ", send: "import math"}, {expect: ">>> ", send: from: "code"}]
	}`)
	wantResult(t, p.Call(run.OK, "py", "code=math.factorial(5)"), `"120\n"`)
	wantResult(t, p.Call(run.OK, "py", "code=1"), `"1\n"`)
	wantResult(t, p.Call(run.OK, "py", "code=x = '>>> '"), `""`)
	wantResult(t, p.Call(run.OK, "py", `code=print("\x1b[31mred\x1b[0m 10%\rred 99%")`), `"red 99%\n"`)
	long := strings.Repeat("é", 1500)
	wantResult(t, p.Call(run.OK, "py", "code=print('"+long+"')"), `"`+long+`\n"`)

	wantIn(t, p.Call(run.BadInput, "py", "code="+strings.Repeat("1", 5000)).Error.Message, "too long")
	wantIn(t, p.Call(run.BadInput, "py", "code=1\nexit()").Error.Message, "would act as a key")
	wantIn(t, p.Call(run.Deadline, "py", "code=(", "--limit", "deadline=3s").Error.Hint, `waiting for the pattern ">>> "`)
	p.Call(run.Limit, "py", "code=print('x' * 9999)", "--limit", "output=1KiB")
}

func TestSQLitePromptGivesATypedResult(t *testing.T) {
	rig.Need(t, "sqlite3")
	p := terminal(t, `calls: sql: _term & {
		program: "sqlite3", args: ["-json"], prompt: "sqlite> ", input: query: string, result: [...{n: int}]
		dialog: [{expect: "sqlite> ", send: from: "query"}]
	}`)
	wantResult(t, p.Call(run.OK, "sql", "query=select 6*7 as n union select 1 order by n;"), `[{"n":1},{"n":42}]`)
	p.Call(run.BadOutput, "sql", "query=selct 1;")
}

func TestPasswordPrompt(t *testing.T) {
	rig.Need(t, "/usr/bin/python3")
	p := terminal(t, `secrets: password: env: "PASSWORD"
	_login: _term & {dialog: [{expect: "Password: ", send: secret: "password"}]}
	calls: {
		hidden: _login & {program: "/usr/bin/python3", args: ["-c", "import getpass, time; time.sleep(0.2); print(len(getpass.getpass()))"], result: int}
		echoed: _login & {program: "sh", args: ["-c", "printf 'Password: '; read p; exit 1"]}
		never: _login & {program: "echo", args: ["no questions"]}
	}`)
	p.Env = []string{"PASSWORD=open-sesame"}
	wantResult(t, p.Call(run.OK, "hidden"), "11")
	if shown := *p.Call(run.Failed, "echoed").Stdout.Text; shown != "Password: ***\r\n" {
		t.Errorf("it showed %q", shown)
	}
	wantIn(t, p.Call(run.BadOutput, "never").Error.Hint, "Password: ", "no questions")
}

func TestADialogEndsWhenThePromptComesBackEarly(t *testing.T) {
	p := terminal(t, `calls: ask: _term & {
		program: "sh", prompt: "name: ", input: name: string, limits: grace: "200ms"
		args: ["-c", "while printf 'name: '; read n; do if [ $n = Ada ]; then printf 'age? '; read a; echo $n $a; else echo unknown; fi; done"]
		dialog: [{expect: "name: ", send: from: "name"}, {expect: #"age\? "#, send: "36"}]
	}`)
	wantResult(t, p.Call(run.OK, "ask", "name=Ada"), `"Ada 36\n"`)
	wantIn(t, p.Call(run.BadOutput, "ask", "name=Bo").Error.Message, "back to its prompt")
}

func TestWhatATerminalShowsIsNoPartOfItsResultFile(t *testing.T) {
	p := terminal(t, `calls: count: {pack: "execution/terminal", program: "sh", resultFile: "count", result: int
		args: ["-c", "printf 1; printf 2 >$0", {resultFile: true}]}`)
	wantResult(t, p.Call(run.OK, "count"), "2")
}

func TestTerminalWithoutAPrompt(t *testing.T) {
	p := terminal(t, `calls: {
		cat: _term & {program: "cat", dialog: [{expect: "^", send: "hi"}]}
		done: _term & {program: "printf", args: ["done"]}
	}`)
	wantResult(t, p.Call(run.OK, "cat"), `"hi\n"`)
	result := p.Pipe(strings.Repeat("{}\n", 200), "call", "done", "--each", "-")
	if got := strings.Count(result.Stdout, `"result":"done"`); got != 200 {
		t.Errorf("%d of 200 runs gave all their output:\n%s", got, result.Stderr)
	}
}

// onScreen starts ael on a terminal of 30 rows and 100 columns.
func onScreen(t *testing.T, command *exec.Cmd) (keyboard *os.File, screen *rig.Output) {
	t.Helper()
	keyboard, err := pty.StartWithSize(command, &pty.Winsize{Rows: 30, Cols: 100})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { keyboard.Close() })
	screen = &rig.Output{}
	go func() { _, _ = io.Copy(screen, keyboard) }()
	return keyboard, screen
}

func TestAttachFollowsKeysAndSize(t *testing.T) {
	p := terminal(t, `calls: shell: _term & {program: "bash", args: ["--norc", "-i"], env: PS1: "ready> "}`)
	command := p.Command("call", "shell", "--attach")
	keyboard, screen := onScreen(t, command)
	typeLine := func(line, until string) {
		_, _ = keyboard.WriteString(line)
		screen.Await(t, until)
	}
	screen.Await(t, "ready> ")
	typeLine("stty size\r", "30 100")
	_ = pty.Setsize(keyboard, &pty.Winsize{Rows: 40, Cols: 90})
	typeLine("until [ \"$(stty size)\" = '40 90' ]; do sleep 0.01; done; echo re''sized\r", "resized")
	typeLine("sh -c 'echo as''leep; exec sleep 600'\r", "asleep")
	typeLine("\x03", "^C")
	typeLine("echo status=$?\r", "status=130")
	typeLine("sleep 600 & exit 0\r", "shell: ok")
	if err := command.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestAttachEndsAPartialLine(t *testing.T) {
	p := terminal(t, `calls: cat: _term & {program: "cat"}`)
	if result := p.Pipe("abc", "call", "cat", "--attach"); result.Code != 0 || result.Stdout != "abcabc" {
		t.Errorf("got %+v", result)
	}
}

func TestAPersonApproves(t *testing.T) {
	p := shell(t, `calls: drop: _sh & {command: "echo dropped", confirm: true, input: table: string}`)
	for answer, want := range map[string]run.Outcome{"y\r": run.OK, "\r": run.Denied} {
		command := p.Command("call", "drop", "table=users\u202e")
		keyboard, screen := onScreen(t, command)
		screen.Await(t, `Run drop with {"table":"users\u202e"}? [y/N]`)
		_, _ = keyboard.WriteString(answer)
		if _ = command.Wait(); command.ProcessState.ExitCode() != want.ExitCode() {
			t.Errorf("after %q, want %s:\n%s", answer, want, screen)
		}
	}
}
