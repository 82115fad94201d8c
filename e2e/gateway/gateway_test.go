//go:build unix

// Package gateway plays a board at one end of a pseudo-terminal pair.
package gateway

import (
	"bufio"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/ael-lang/ael/e2e/rig"
)

const calls = `
calls: [string]: pack: "execution/process"
calls: echo: {program: "cat", input: {text: string}, result: {text: string}}
calls: long: {program: "seq", args: ["2000"], decode: "text"}
calls: wait: {program: "sleep", args: ["600"], decode: "none"}
`

type board struct {
	t *testing.T
	// device is a link, like those in /dev/serial/by-id, so it can come to name another pair.
	device  string
	end     *os.File
	replies *bufio.Reader
}

func newBoard(t *testing.T) *board {
	b := &board{t: t, device: filepath.Join(t.TempDir(), "line")}
	b.plugIn()
	return b
}

func (b *board) plugIn() {
	end, other, err := pty.Open()
	if err != nil {
		b.t.Fatal(err)
	}
	b.t.Cleanup(func() { end.Close(); other.Close() })
	if _, err := term.MakeRaw(int(other.Fd())); err != nil {
		b.t.Fatal(err)
	}
	if err := os.Symlink(other.Name(), b.device); err != nil {
		b.t.Fatal(err)
	}
	b.end, b.replies = end, bufio.NewReader(end)
}

func (b *board) send(text string) {
	if _, err := b.end.WriteString(text + "\n"); err != nil {
		b.t.Fatal(err)
	}
}

func (b *board) read() string {
	b.t.Helper()
	for {
		line, err := b.replies.ReadString('\n')
		if err != nil || len(line) > 4096 {
			b.t.Fatalf("a line of %d bytes: %v", len(line), err)
		}
		if line != "\n" {
			return strings.TrimSuffix(line, "\n")
		}
	}
}

// ask wants the very next reply to have all of the parts.
func (b *board) ask(text string, parts ...string) string {
	b.t.Helper()
	b.send(text)
	line := b.read()
	for _, part := range parts {
		if !strings.Contains(line, part) {
			b.t.Fatalf("after %.100q, want %s in %s", text, part, line)
		}
	}
	return line
}

func newProject(t *testing.T, more string) *rig.Project {
	return rig.New(t, map[string]string{"ael.cue": calls + more}, "execution/process", "server/gateway")
}

func served(t *testing.T) (*board, *rig.Server) {
	t.Parallel()
	b := newBoard(t)
	server := newProject(t, "").Serve("--gateway", b.device+"@9600", "--drain", "1ms")
	b.ask("", opened)
	return b, server
}

const opened = `{"ref":null,"event":"reset"}`

const hello, answered = `{"ref": 1, "call": "echo", "input": {"text": "héllo"}}`, `"result":{"text":"héllo"}`

func summed(message string) string {
	return fmt.Sprintf("%s*%08x", message, crc32.ChecksumIEEE([]byte(message)))
}

func TestABoardCallsWithinSmallLimits(t *testing.T) {
	b, _ := served(t)
	b.ask(hello+"\r", `{"ref":1,`, answered, `"elapsed_ms"`, `"tokens"`)
	b.ask(`{"ref": 2, "list": true}`, `"name":"echo"`)
	b.ask(`{"ref": 3, "call": "echo", "input": {"text": 1}}`, `"bad_input"`, `"path":"text"`)
	b.ask(`{"ref": 4, "call": "long"}`, `"outcome":"limit"`, `"started":true`, `"limit":"message"`)
	b.ask(`{"ref": 5, "call": "echo", "input": {"text": "`+strings.Repeat("x", 50_000)+`"}}`, `"too_large"`)
	b.ask(`{"ref": 6, "call": "echo", "events": true}`, "no events")
	for ref := range 8 {
		b.send(fmt.Sprintf(`{"ref": %d, "call": "wait"}`, ref))
	}
	b.ask(`{"ref": 8, "call": "wait"}`, `"no_room"`)
}

func TestNoiseCostsOnlyTheLineThatItHits(t *testing.T) {
	b, _ := served(t)
	b.send("rst:0x1 (POWERON_RESET)\r\n" + strings.Repeat("\x00\xff\x03\x11\x13", 3000))
	echoed := b.ask("\xfe\x00"+hello, answered)
	b.send(echoed)
	b.ask(hello[:20]+hello, `"bad_request"`)
	b.ask(hello, answered)
}

func TestAChecksumCatchesEachFlippedBit(t *testing.T) {
	b, _ := served(t)
	line := b.ask(summed(hello), answered)
	if line != summed(line[:len(line)-9]) {
		t.Errorf("the checksum of %s is wrong", line)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		noisy := []byte(summed(hello))
		noisy[1+random.IntN(len(hello))] ^= 1 << random.IntN(8)
		if strings.Count(string(noisy), "\n") == 0 {
			b.ask(string(noisy), `"bad_request"`)
		}
	}
	b.ask(hello, "the checksum is missing")
	b.ask(summed(hello), answered)
}

func sleeping(server *rig.Server) bool {
	for _, pid := range rig.Family(server.Command.Process.Pid) {
		if name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid)); string(name) == "sleep\n" {
			return true
		}
	}
	return false
}

func TestAResetEndsWhatWentBefore(t *testing.T) {
	b, server := served(t)
	for _, reset := range []func(){
		func() { b.ask("\n"+`{"ref": 0, "reset": true}`, `{"ref":0,"event":"reset"}`) },
		func() { os.Remove(b.device); b.end.Close(); b.plugIn(); b.ask("", opened) },
	} {
		b.send(`{"ref": 1, "call": "wait"}`)
		rig.Eventually(t, "the program runs", func() bool { return sleeping(server) })
		reset()
		rig.Eventually(t, "the program has ended", func() bool { return !sleeping(server) })
		b.ask(hello, answered)
	}
}

func TestEachDeviceIsACaller(t *testing.T) {
	t.Parallel()
	door, meter, stranger := newBoard(t), newBoard(t), newBoard(t)
	p := newProject(t, fmt.Sprintf(`callers: door: {device: %q, calls: ["echo"]}
callers: meter: {device: %q, calls: ["long"]}`, door.device, meter.device))
	for device, want := range map[string]string{stranger.device: "no caller is declared", door.device + "@fast": "is not a speed"} {
		if result := p.Run("serve", "--gateway", device); result.Code == 0 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%s: %+v", device, result)
		}
	}
	p.Serve("--gateway", door.device+","+meter.device)
	door.ask("", opened)
	meter.ask("", opened)
	door.ask(hello, answered)
	meter.ask(hello, `"denied"`)
	rig.Eventually(t, "the runs are on record", func() bool {
		runs := p.Must("runs", "--json").Stdout
		return strings.Contains(runs, `"door"`) && strings.Contains(runs, `"gateway"`)
	})
}
