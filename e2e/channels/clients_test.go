//go:build linux

package channels

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

// A peer exchanges JSON messages as they are on the wire.
type peer struct {
	t       *testing.T
	write   func(string) error
	read    func() (string, error)
	hangUp  func()
	endSend func() error
}

func (p *peer) say(format string, args ...any) {
	p.t.Helper()
	check(p.t, p.write(fmt.Sprintf(format, args...)))
}

// until returns the first message that holds the text, and all before it.
func (p *peer) until(text string) (message, before string) {
	p.t.Helper()
	for {
		message, err := p.read()
		if err != nil {
			p.t.Fatalf("no %s: %v, after:\n%.3000s", text, err, before)
		}
		if strings.Contains(message, text) {
			return message, before
		}
		before += message + "\n"
	}
}

func (p *peer) next(text string) string {
	p.t.Helper()
	message, _ := p.until(text)
	return message
}

func linePeer(t *testing.T, from io.Reader, to io.Writer) *peer {
	lines := bufio.NewReader(from)
	return &peer{
		t: t, read: func() (string, error) { return lines.ReadString('\n') },
		write: func(text string) error { _, err := io.WriteString(to, text+"\n"); return err },
	}
}

func (s *served) socket() *peer {
	conn, err := net.Dial("unix", s.Printed["socket"])
	check(s.t, err)
	check(s.t, conn.SetDeadline(time.Now().Add(2*time.Minute)))
	p := linePeer(s.t, conn, conn)
	p.hangUp, p.endSend = func() { conn.Close() }, conn.(*net.UnixConn).CloseWrite
	s.t.Cleanup(p.hangUp)
	return p
}

func (s *served) webSocket() *peer {
	ctx := limited(s.t)
	conn, _, err := websocket.Dial(ctx, s.Printed["http"]+"/v1/ws", //nolint:bodyclose // Dial closes it.
		&websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + token}}})
	check(s.t, err)
	conn.SetReadLimit(-1)
	p := &peer{
		t: s.t, hangUp: func() { _ = conn.CloseNow() },
		write: func(text string) error { return conn.Write(ctx, websocket.MessageText, []byte(text)) },
		read:  func() (string, error) { _, message, err := conn.Read(ctx); return string(message), err },
	}
	s.t.Cleanup(p.hangUp)
	return p
}

const initialize = `{"jsonrpc":"2.0","id":"hello","method":"initialize","params":{"protocolVersion":"2025-11-25",` +
	`"capabilities":%s,"clientInfo":{"name":"test","version":"1"}}}`

// stdioMCP starts "ael mcp" and shakes hands with it.
func stdioMCP(t *testing.T, project *rig.Project, capabilities string) (*peer, *exec.Cmd) {
	command := project.Command("mcp")
	input, err := command.StdinPipe()
	check(t, err)
	output, err := command.StdoutPipe()
	check(t, err)
	command.Stderr = t.Output()
	check(t, command.Start())
	p := linePeer(t, output, input)
	p.hangUp, p.endSend = func() { input.Close(); output.Close() }, input.Close
	t.Cleanup(func() {
		p.hangUp()
		_ = command.Wait()
	})
	p.say(initialize, capabilities)
	p.next(`"id":"hello"`)
	p.say(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return p, command
}

func toolCall(id int, name, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"tools/call","params":{"name":%q,"arguments":%s},"id":%d}`, name, arguments, id)
}

type toolResult struct {
	Meta       run.Envelope   `json:"_meta"`
	IsError    bool           `json:"isError"`
	Structured jsontext.Value `json:"structuredContent"`
	Content    []struct {
		Text string `json:"text"`
	} `json:"content"`
}

func toolResultOf(t *testing.T, reply string) toolResult {
	t.Helper()
	result := decode[struct {
		Result *toolResult `json:"result"`
	}](t, reply).Result
	if result == nil {
		t.Fatalf("no result in %.1000s", reply)
	}
	return *result
}

func (p *peer) tool(name, arguments string) toolResult {
	p.t.Helper()
	p.say("%s", toolCall(77, name, arguments))
	return toolResultOf(p.t, p.next(`"id":77,`))
}

var mcpHeaders = []string{"Content-Type: application/json", "Accept: application/json, text/event-stream"}

// postMCP sends one message with no session, and returns the reply.
func (s *served) postMCP(message string, headers ...string) string {
	s.t.Helper()
	return lastData(s.http(200, "POST "+s.Printed["mcp"], message, append(headers, mcpHeaders...)...).body)
}

// lastData is the data of a stream's last event.
func lastData(events string) string {
	at := strings.LastIndex(events, "\ndata: ")
	return strings.TrimSpace(events[max(at+len("\ndata: "), 0):])
}
