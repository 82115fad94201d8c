package bench

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/coder/websocket"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run/runnerpb"
)

const anyPort = "127.0.0.1:0"

// A client calls echo on one connection, and returns the answer.
type client func(input []byte) ([]byte, error)

var servedChannels = []struct {
	name    string
	connect func(*testing.B, *rig.Server) client
}{
	{"HTTP", overHTTP}, {"gRPC", overGRPC}, {"WebSocket", overWebSocket}, {"socket", overSocket},
}

func serveEveryChannel(b *testing.B) *rig.Server {
	p := scorer(b, "execution/process", "server/http", "server/grpc")
	return p.Serve("--http", anyPort, "--grpc", anyPort, "--socket", filepath.Join(b.TempDir(), "s"))
}

// echoing wants all of the input in the answer.
func echoing(name string, call client, input []byte) side {
	return side{name, func() error {
		answer, err := call(input)
		if err != nil || !bytes.Contains(answer, input) {
			return fmt.Errorf("it answered %.300q: %w", answer, err)
		}
		return nil
	}}
}

// refusing crosses the channel and the core, and starts nothing.
func refusing(name string, call client) side {
	return side{name, func() error {
		if answer, err := call([]byte(`{}`)); err != nil || !bytes.Contains(answer, []byte("bad_input")) {
			return fmt.Errorf("it answered %.300q: %w", answer, err)
		}
		return nil
	}}
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func overHTTP(b *testing.B, server *rig.Server) client {
	return poster(b, server.Printed["http"]+"/v1/calls/echo", http.Header{"Authorization": {"Bearer " + server.Printed["token"]}})
}

func poster(b *testing.B, url string, header http.Header) client {
	transport := &http.Transport{MaxIdleConnsPerHost: 16}
	b.Cleanup(transport.CloseIdleConnections)
	return func(input []byte) ([]byte, error) {
		request, _ := http.NewRequest(http.MethodPost, url, bytes.NewReader(input))
		request.Header = header
		response, err := transport.RoundTrip(request)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		return io.ReadAll(response.Body)
	}
}

func overGRPC(b *testing.B, server *rig.Server) client {
	conn, err := grpc.NewClient(server.Printed["grpc"], grpc.WithTransportCredentials(insecure.NewCredentials()))
	must(b, err)
	b.Cleanup(func() { conn.Close() })
	ctx := metadata.AppendToOutgoingContext(context.Background(), "authorization", "Bearer "+server.Printed["token"])
	return func(input []byte) ([]byte, error) {
		envelope, err := runnerpb.NewRunnerClient(conn).Run(ctx, &runnerpb.Request{Call: "echo", Input: input})
		return envelope.GetResult(), err
	}
}

func overWebSocket(b *testing.B, server *rig.Server) client {
	ctx := context.Background()
	conn, _, err := websocket.Dial(ctx, server.Printed["http"]+"/v1/ws", //nolint:bodyclose // Dial closes it.
		&websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + server.Printed["token"]}}})
	must(b, err)
	b.Cleanup(func() { _ = conn.CloseNow() })
	conn.SetReadLimit(-1)
	return conversing(
		func(message []byte) error { return conn.Write(ctx, websocket.MessageText, message) },
		func() ([]byte, error) { _, message, err := conn.Read(ctx); return message, err })
}

func overSocket(b *testing.B, server *rig.Server) client {
	conn, err := net.Dial("unix", server.Printed["socket"])
	must(b, err)
	b.Cleanup(func() { conn.Close() })
	lines := bufio.NewReaderSize(conn, 64<<10)
	return conversing(
		func(message []byte) error { _, err := conn.Write(message); return err },
		func() ([]byte, error) { return lines.ReadBytes('\n') })
}

// conversing takes the events too, as a client does by default.
func conversing(send func([]byte) error, receive func() ([]byte, error)) client {
	return func(input []byte) ([]byte, error) {
		err := send(slices.Concat([]byte(`{"ref":1,"call":"echo","input":`), input, []byte("}\n")))
		for err == nil {
			var message []byte
			if message, err = receive(); !bytes.HasPrefix(message, []byte(`{"ref":1,"event"`)) {
				return message, err
			}
		}
		return nil, err
	}
}

// A load is one way to call: the targets are for small inputs.
type load struct {
	name   string
	size   int
	gap    time.Duration
	rounds int
}

var loads = []load{
	{"100 B", 100, 0, 1000},
	{"100 B, 50 ms apart", 100, 50 * time.Millisecond, 100},
	{"1 MB", 1e6, 0, 40},
	{"1 MB, 50 ms apart", 1e6, 50 * time.Millisecond, 10},
}

func BenchmarkServed(b *testing.B) {
	server := serveEveryChannel(b)
	for _, channel := range servedChannels {
		b.Run(channel.name, func(b *testing.B) {
			call := channel.connect(b, server)
			for _, load := range loads {
				input := claim(load.size)
				c := comparison{
					name: "Served, " + channel.name + ", " + load.name, rounds: load.rounds, gap: load.gap,
					ours: echoing(channel.name, call, input), baseline: bareCat(input),
				}
				if load.size == 100 {
					c.target, c.targetP99 = 2, 3
				}
				c.run(b)
			}
		})
	}
}

func BenchmarkThroughput(b *testing.B) {
	const clients = 4
	server, input := serveEveryChannel(b), claim(100)
	for _, channel := range servedChannels {
		idle := make(chan client, clients)
		for range clients {
			idle <- channel.connect(b, server)
		}
		pooled := func(input []byte) ([]byte, error) {
			call := <-idle
			defer func() { idle <- call }()
			return call(input)
		}
		compareThroughput(b, "Throughput, "+channel.name, echoing(channel.name, pooled, input), bareCat(input), clients, 500, 0.6)
	}
}

func BenchmarkServedMemory(b *testing.B) {
	server := scorer(b, "execution/process", "server/http").Serve("--http", anyPort)
	echo := echoing("HTTP", overHTTP(b, server), claim(100))
	must(b, echo.do())
	memoryUnder("Memory, idle ael serve --http", familyMemory(server), 60e6)
	// Heaps and caches reach their working size first.
	must(b, together(echo, 4, 5000))
	before := familyMemory(server)
	must(b, together(echo, 4, 50000))
	after := familyMemory(server)
	atMost("Memory, after 50,000 more calls", megabytes(after), "after 5,000: "+megabytes(before), float64(after)/float64(before), 1.2)
}

func BenchmarkServedPeak(b *testing.B) {
	server := scorer(b, "execution/process", "server/http").Serve("--http", anyPort)
	via, large := overHTTP(b, server), claim(10e6)
	must(b, echoing("HTTP", via, claim(100)).do())
	small := sumOver(server, "status", "VmHWM")
	must(b, echoing("HTTP", via, large).do())
	held := sumOver(server, "status", "VmHWM") - small
	atMost("Memory, a served call with 10 MB in and out", megabytes(held), "its input and output: "+megabytes(int64(2*len(large))), float64(held)/float64(2*len(large)), 3)
}

// familyMemory is the proportional set size of a server with its packs and boxes.
func familyMemory(server *rig.Server) int64 { return sumOver(server, "smaps_rollup", "Pss") }

// sumOver adds up one of the sizes that /proc tells of each of a server's processes.
func sumOver(server *rig.Server, file, label string) (total int64) {
	for _, pid := range rig.Family(server.Command.Process.Pid) {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
		_, rest, _ := bytes.Cut(text, []byte("\n"+label+":"))
		var kibibytes int64
		_, _ = fmt.Sscan(string(rest), &kibibytes) // One that has just exited holds nothing.
		total += kibibytes << 10
	}
	return total
}
