//go:build linux

package channels

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

func TestFiveHundredClientsEachGetTheirOwnAnswer(t *testing.T) {
	s := serve(t, "")
	var clients sync.WaitGroup
	var answered, turnedAway atomic.Int64
	begin := make(chan struct{})
	for number := range 500 {
		clients.Go(func() {
			transport := &http.Transport{}
			defer transport.CloseIdleConnections()
			<-begin
			for round := range 3 {
				input := fmt.Sprintf(`{"id":%d,"note":"round %d"}`, number, round)
				got, err := send(&http.Client{Transport: transport}, request(limited(t), "POST", s.Printed["http"]+"/v1/calls/echo", input))
				switch {
				case got.status == 200 && strings.Contains(got.body, `"result":`+input):
					answered.Add(1)
				case got.status == 429 && got.header.Get("Retry-After") != "":
					turnedAway.Add(1)
				default:
					t.Errorf("%s got %d, %v: %s", input, got.status, err, got.body)
				}
			}
		})
	}
	close(begin)
	clients.Wait()
	if t.Logf("%d answered, %d turned away", answered.Load(), turnedAway.Load()); answered.Load() < 256 {
		t.Error("fewer were answered than the queue holds")
	}
}

func TestAFullQueueIsRefusedOnEveryChannel(t *testing.T) {
	t.Parallel()
	s := serve(t, "", "--max-runs", "1", "--max-queued", "1")
	holder := s.socket()
	for ref := range 2 {
		holder.say(`{"ref":%d,"call":"nap","input":{"seconds":600}}`, ref)
		holder.next("accepted")
	}
	for _, header := range []string{"Accept: */*", "Accept: text/event-stream", "Prefer: respond-async"} {
		s.http(429, "POST /v1/calls/words", "", header)
	}
	holder.say(`{"ref":2,"call":"words"}`)
	wantAll(t, holder.next(`"ref":2`), `"no_room"`)
	wantAll(t, s.postMCP(toolCall(1, "words", "{}")), `"isError":true`, "no_room")
}

// dial connects to a channel, and sends the start of something.
func (s *served) dial(channel, text string) net.Conn {
	network, address := "unix", s.Printed[channel]
	if parsed, _ := url.Parse(address); parsed.Host != "" {
		network, address = "tcp", parsed.Host
	}
	conn, err := net.Dial(network, address)
	check(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	check(s.t, conn.SetDeadline(time.Now().Add(2*time.Minute)))
	_, err = io.WriteString(conn, text)
	check(s.t, err)
	return conn
}

func post(path string, length int, headers ...string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n%s\r\n",
		path, token, length, strings.Join(append(headers, ""), "\r\n"))
}

func TestOversizedAndDeepInputIsRefused(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	for channel, path := range map[string]string{"http": "/v1/calls/echo", "mcp": "/mcp"} {
		// The answer comes although the body never does.
		status, _ := bufio.NewReader(s.dial(channel, post(path, 1<<30))).ReadString('\n')
		wantAll(t, status, " 413 ")
	}
	endless := request(limited(t), "POST", s.Printed["http"]+"/v1/calls/echo", strings.Repeat(" ", 17<<20))
	endless.ContentLength = -1
	if got, err := send(http.DefaultClient, endless); got.status != 413 {
		t.Errorf("a body of no stated length got %d, %v", got.status, err)
	}
	deep := strings.Repeat(`{"name":"a","below":[`, 100000) + strings.Repeat("]}", 100000)
	wantAll(t, s.http(400, "POST /v1/calls/tree", deep).body, "bad_input", "deep")
	wantAll(t, s.http(400, "POST "+s.Printed["mcp"], toolCall(1, "tree", deep), mcpHeaders...).body, "nested more than")
}

func TestStalledClientsAreDroppedAndHoldNobodyUp(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	neverFinish := []net.Conn{
		s.dial("http", "POST /v1/calls/echo HTTP/1.1\r\nHost: local"),
		s.dial("http", post("/v1/calls/echo", 100)+`{"id":`),
		s.dial("http", strings.Replace(post("/v1/calls/echo", 100), token, "wrong", 1)),
		s.dial("mcp", post("/mcp", 100, mcpHeaders...)+`{"id":`),
		s.dial("socket", `{"ref":1,`),
	}
	// These never read what their program prints.
	s.dial("http", post("/v1/calls/chatter", 0, "Accept: text/event-stream"))
	s.socket().say(`{"ref":1,"call":"chatter"}`)
	s.webSocket().say(`{"ref":1,"call":"chatter"}`)
	// This one is slow only because its program is, and outlasts all of them.
	patient := s.dial("http", post("/v1/calls/nap", 14, "Accept: text/event-stream", "Connection: close")+`{"seconds":12}`)

	rig.Eventually(t, "the unread runs are cancelled", func() bool {
		s.http(200, "POST /v1/calls/echo", `{"id":1}`)
		time.Sleep(200 * time.Millisecond)
		return len(slices.DeleteFunc(s.runs(), func(record run.Record) bool { return record.Outcome != run.Cancelled })) == 3
	})
	for i, conn := range neverFinish {
		if _, err := io.ReadAll(conn); err != nil {
			t.Errorf("connection %d was not closed: %v", i, err)
		}
	}
	events, err := io.ReadAll(patient)
	check(t, err)
	wantAll(t, string(events), `"outcome":"ok"`, `"elapsed_ms"`)
}

func TestADrainAnswersWhatIsInHandAndClosesTheRest(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	const input = `{"seconds":2}`
	s.socket()
	s.webSocket()
	notices := s.dial("mcp", fmt.Sprintf("GET /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nAccept: text/event-stream\r\n%s\r\n\r\n", token, s.openSession()))
	status, _ := bufio.NewReader(notices).ReadString('\n')
	wantAll(t, status, " 200 ")
	wantAll(t, s.postMCP(toolCall(1, "shell_open", "{}")), `"state":"ready"`)

	tool := toolCall(1, "nap", input)
	conns := []net.Conn{s.dial("http", post("/v1/calls/nap", len(input))+input), s.dial("mcp", post("/mcp", len(tool), mcpHeaders...)+tool)}
	peers := []*peer{s.socket(), s.webSocket()}
	for _, p := range peers {
		p.say(`{"ref":1,"call":"nap","input":%s}`, input)
	}
	rig.Eventually(t, "all have begun", func() bool { return len(s.runs()) == 5 })
	check(t, s.Server.Command.Process.Signal(syscall.SIGTERM))
	for _, p := range peers {
		wantAll(t, p.next(`"outcome"`), `"outcome":"ok"`)
	}
	for _, conn := range conns {
		answer, _ := io.ReadAll(conn)
		wantAll(t, string(answer), `"outcome":"ok"`)
	}
	if <-s.Exited; !s.Server.Command.ProcessState.Success() {
		t.Errorf("it exited with %s:\n%s", s.Server.Command.ProcessState, s.Log)
	}
}
