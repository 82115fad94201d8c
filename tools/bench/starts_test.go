package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/ael-lang/ael/e2e/rig"
)

func declareMore(b *testing.B, p *rig.Project, more string) {
	declared, err := os.ReadFile(filepath.Join(p.Dir, "ael.cue"))
	must(b, err)
	p.Write("ael.cue", string(declared)+"\n"+more)
}

// scoring wants a score for the claim.
func scoring(name string, call client) side {
	input := claim(0)
	return side{name, func() error {
		answer, err := call(input)
		if err != nil || !bytes.Contains(answer, []byte(`"units":`)) {
			return fmt.Errorf("it answered %.300q: %w", answer, err)
		}
		return nil
	}}
}

func scoringOverHTTP(b *testing.B, server *rig.Server, name, call string) side {
	return scoring(name, poster(b, server.Printed["http"]+"/v1/calls/"+call, http.Header{"Authorization": {"Bearer " + server.Printed["token"]}}))
}

func forkServer(b *testing.B, p *rig.Project, module string) side {
	script, _ := filepath.Abs("testdata/forkserver.py")
	command := exec.Command("/usr/bin/python3", "-B", script, module)
	command.Dir, command.Env = p.Dir, append(os.Environ(), "PYTHONPATH="+p.Dir)
	requests, _ := command.StdinPipe()
	replies, _ := command.StdoutPipe()
	must(b, command.Start())
	b.Cleanup(func() {
		requests.Close()
		_ = command.Wait()
	})
	lines := bufio.NewReader(replies)
	return scoring("forkserver", func(input []byte) ([]byte, error) {
		if _, err := fmt.Fprintf(requests, "%s\n", input); err != nil {
			return nil, err
		}
		return lines.ReadBytes('\n')
	})
}

func BenchmarkWarm(b *testing.B) {
	const gap = 50 * time.Millisecond
	p := scorer(b, "execution/python", "server/http")
	server := p.Serve("--http", anyPort)
	warm := func(call string) side { return scoringOverHTTP(b, server, "ael", call) }
	for _, c := range []comparison{
		{name: "Warm, score", ours: warm("score_warm"), baseline: forkServer(b, p, "score"), rounds: 60, target: 0.5},
		{name: "Warm, pandas", ours: warm("pandas_warm"), baseline: forkServer(b, p, "score_pandas"), rounds: 60, target: 0.5},
		{name: "Warm, cold", ours: warm("pandas_warm"), baseline: scoringOverHTTP(b, server, "cold", "pandas"), rounds: 15, target: 1.0 / 30},
	} {
		c.gap = gap
		c.run(b)
	}
}

// Java and .NET have no entry functions, so their programs answer each line.
const (
	javaLines = `import java.util.regex.*;

public class Lines {
    public static void main(String[] args) throws Exception {
        Pattern quantity = Pattern.compile("\"qty\":(\\d+)");
        var input = new java.io.BufferedReader(new java.io.InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            int units = 0;
            for (Matcher found = quantity.matcher(line); found.find(); ) units += Integer.parseInt(found.group(1));
            System.out.println("{\"id\":\"C-1042\",\"high\":true,\"units\":".concat(Integer.toString(units)).concat("}"));
        }
    }
}`
	dotnetLines = `using System;
using System.Linq;
using System.Text.Json.Nodes;

while (Console.ReadLine() is string line) {
    var claim = JsonNode.Parse(line)!;
    var units = claim["items"]!.AsArray().Sum(item => (int)item!["qty"]!);
    Console.WriteLine(new JsonObject { ["id"] = (string)claim["id"]!, ["units"] = units, ["high"] = (double)claim["amount"]! > 1000 * units }.ToJsonString());
}`
	starts = `
calls: score_resident: _scorer & _python & {program: "score.py", entry: "score", start: "resident"}
calls: node_resident: calls.node & {entry: "score", start: "resident"}
calls: lines: _scorer & {pack: "execution/jvm", program: "classes", entry: "Lines", runtime: version: ">=17"}
calls: lines_resident: calls.lines & {start: "resident"}
calls: dotnet_resident: calls.dotnet & {start: "resident"}
calls: node_warm: calls.node & {start: "warm"}
calls: lines_warm: calls.lines & {start: "warm"}
calls: dotnet_warm: calls.dotnet & {start: "warm"}
calls: pandas_limited: calls.pandas_warm & {limits: {memory: "512MiB", processes: 32, cpu: "10s"}}
`
)

func serveEveryRuntime(b *testing.B) *rig.Server {
	p := scorer(b, "execution/python", "execution/javascript", "execution/jvm", "execution/dotnet", "server/http")
	declareMore(b, p, starts)
	p.Write("Lines.java", javaLines)
	p.Write("dotnet/Program.cs", dotnetLines)
	for _, words := range [][]string{{"javac", "-d", "classes", "Lines.java"}, {"dotnet", "build", "dotnet", "-o", "dotnet/out", "--disable-build-servers"}} {
		build := exec.Command(rig.Need(b, words[0]), words[1:]...)
		build.Dir, build.Env = p.Dir, append(os.Environ(), "DOTNET_CLI_TELEMETRY_OPTOUT=1")
		if output, err := build.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, output)
		}
	}
	return p.Serve("--http", anyPort)
}

// BenchmarkWarmRuntimes leaves each runtime the time to start again.
func BenchmarkWarmRuntimes(b *testing.B) {
	server := serveEveryRuntime(b)
	for _, r := range [][3]string{
		{"Node.js", "node_warm", "node"}, {"Java", "lines_warm", "lines"}, {".NET", "dotnet_warm", "dotnet"}, {"pandas with limits", "pandas_limited", "pandas"},
	} {
		comparison{
			name: "Warm, " + r[0], rounds: 10, gap: 200 * time.Millisecond,
			ours: scoringOverHTTP(b, server, "ael", r[1]), baseline: scoringOverHTTP(b, server, "cold", r[2]),
		}.run(b)
	}
}

func BenchmarkResident(b *testing.B) {
	server := serveEveryRuntime(b)
	for _, r := range [][2]string{{"Python", "score"}, {"pandas", "pandas"}, {"Node.js", "node"}, {"Java", "lines"}, {".NET", "dotnet"}} {
		comparison{
			name: "Resident, " + r[0], rounds: 30, target: 1.0 / 20,
			ours: scoringOverHTTP(b, server, "ael", r[1]+"_resident"), baseline: scoringOverHTTP(b, server, "cold", r[1]),
		}.run(b)
	}
}
