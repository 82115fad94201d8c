package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/ael-lang/ael/e2e/rig"
)

const mcpBaseline = "TypeScript SDK, unconfined"

// An mcpClient is as thin as one can be, so that the servers are what is measured.
type mcpClient struct {
	server  *exec.Cmd
	input   io.WriteCloser
	replies *bufio.Reader
	calls   int
}

func connectMCP(server *exec.Cmd) (*mcpClient, error) {
	input, _ := server.StdinPipe()
	output, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		return nil, err
	}
	c := &mcpClient{server: server, input: input, replies: bufio.NewReaderSize(output, 64<<10)}
	reply, err := c.ask("initialize", []byte(`{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`))
	if err != nil || !bytes.Contains(reply, []byte("serverInfo")) {
		c.close()
		return nil, fmt.Errorf("it answered %.300q: %w", reply, err)
	}
	_, err = io.WriteString(input, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n")
	return c, err
}

func (c *mcpClient) ask(method string, params []byte) ([]byte, error) {
	c.calls++
	if _, err := fmt.Fprintf(c.input, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", c.calls, method, params); err != nil {
		return nil, err
	}
	return c.replies.ReadBytes('\n')
}

func (c *mcpClient) echo(input []byte) ([]byte, error) {
	return c.ask("tools/call", slices.Concat([]byte(`{"name":"echo","arguments":`), input, []byte("}")))
}

func (c *mcpClient) close() {
	c.input.Close()
	_ = c.server.Wait()
}

// mcpServers returns how to launch ael and the baseline.
func mcpServers(b *testing.B) (ours, baseline func() *exec.Cmd) {
	node, modules := rig.Need(b, "node24"), rig.NodeModules(b, "@modelcontextprotocol/sdk")
	p := scorer(b, "execution/process", "server/mcp")
	return func() *exec.Cmd { return p.Command("mcp") }, func() *exec.Cmd {
		command := exec.Command(node, "testdata/mcp-server.cjs")
		command.Env = append(os.Environ(), "NODE_PATH="+modules)
		return command
	}
}

func BenchmarkMCP(b *testing.B) {
	connect := func(launch func() *exec.Cmd) client {
		c, err := connectMCP(launch())
		must(b, err)
		b.Cleanup(c.close)
		return c.echo
	}
	launchOurs, launchBaseline := mcpServers(b)
	ours, baseline := connect(launchOurs), connect(launchBaseline)
	// Together, these two are the least that a call could take. They come first: large values leave Node slower.
	small := claim(100)
	for name, part := range map[string]side{"the program alone": bareCat(small), "no program": refusing("ael mcp", ours)} {
		comparison{name: "MCP, " + name, rounds: 1000, ours: part, baseline: echoing(mcpBaseline, baseline, small)}.run(b)
	}
	for _, load := range loads {
		input := claim(load.size)
		c := comparison{
			name: "MCP, " + load.name, rounds: load.rounds, gap: load.gap,
			ours: echoing("ael mcp", ours, input), baseline: echoing(mcpBaseline, baseline, input),
		}
		if load.size == 100 {
			c.target = 0.5
		}
		c.run(b)
	}
}

func BenchmarkMCPStart(b *testing.B) {
	// A server ends in the gap, untimed. Left running, they would use up the memory that a virtual
	// machine has touched before, and then the first touch of each page would be what is timed.
	var closing sync.WaitGroup
	defer closing.Wait()
	starting := func(name string, launch func() *exec.Cmd) side {
		return side{name, func() error {
			c, err := connectMCP(launch())
			if err == nil {
				closing.Go(c.close)
			}
			return err
		}}
	}
	ours, baseline := mcpServers(b)
	comparison{
		name: "MCP start", rounds: 10, gap: 200 * time.Millisecond, target: 0.1,
		ours: starting("ael mcp", ours), baseline: starting(mcpBaseline, baseline),
	}.run(b)
}
