package bench

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/ael-lang/ael/e2e/rig"
)

func BenchmarkCommandLine(b *testing.B) {
	p := scorer(b, "execution/process")
	bubblewrap := exec.Command(rig.Need(b, "bwrap"), "--unshare-all", "--ro-bind", "/", "/", "/bin/cat")
	for _, load := range []load{{"100 B", 100, 0, 300}, {"1 MB", 1e6, 0, 40}} {
		input := claim(load.size)
		c := comparison{
			name: "Command line, " + load.name, rounds: load.rounds,
			ours: piping("ael", p.Command("call", "echo", "--input", "-"), input), baseline: piping("bwrap", bubblewrap, input),
		}
		if load.size == 100 {
			c.target = 2
		}
		c.run(b)
	}
}

func BenchmarkCommandLinePeer(b *testing.B) {
	p, input := scorer(b, "execution/python"), claim(100)
	const peer = "@anthropic-ai/sandbox-runtime"
	srt := exec.Command(rig.Need(b, "node24"), filepath.Join(rig.NodeModules(b, peer), peer, "dist", "cli.js"), "/usr/bin/python3", "score.py")
	srt.Dir = p.Dir
	comparison{
		name: "Command line, peer", rounds: 20, target: 0.1,
		ours: piping("ael", p.Command("call", "score", "--input", "-"), input), baseline: piping("srt", srt, input),
	}.run(b)
}

func BenchmarkLimits(b *testing.B) {
	p, input := scorer(b, "execution/process", "server/http"), claim(100)
	declared, err := os.ReadFile(filepath.Join(p.Dir, "ael.cue"))
	must(b, err)
	p.Write("ael.cue", string(declared)+`calls: limited: calls.echo & {limits: {memory: "100MiB", processes: 50}}`)
	server := p.Serve("--http", anyPort)
	served := func(call string) side {
		header := map[string][]string{"Authorization": {"Bearer " + server.Printed["token"]}}
		return echoing(call, poster(b, server.Printed["http"]+"/v1/calls/"+call, header), input)
	}
	typed := func(call string) side { return piping(call, p.Command("call", call, "--input", "-"), input) }
	for _, each := range []struct {
		name string
		via  func(string) side
	}{{"served", served}, {"command line", typed}} {
		for _, load := range []load{{"back to back", 100, 0, 300}, {"50 ms apart", 100, 50 * time.Millisecond, 60}} {
			measured := inTurn(b, load.rounds, load.gap, each.via("limited"), each.via("echo"))
			added := measured[0].percentile(50) - measured[1].percentile(50)
			table = append(table, row{
				name: "Memory and process limits, " + each.name + ", " + load.name, ours: measured[0].String(), baseline: "no limits: " + measured[1].String(),
				ratio: fmt.Sprintf("%+.2f ms", added.Seconds()*1000), target: "< 0.5 ms more", verdict: verdict(added < 500*time.Microsecond),
			})
		}
	}
}

// BenchmarkCommandLineMemory reads peaks that the kernel kept for ael alone, once its caches are made.
func BenchmarkCommandLineMemory(b *testing.B) {
	p := scorer(b, "execution/process")
	declared, err := os.ReadFile(filepath.Join(p.Dir, "ael.cue"))
	must(b, err)
	p.Write("ael.cue", string(declared)+`calls: flood: {pack: "execution/process", program: "head", args: ["-c", "10G", "/dev/zero"]}`)
	peak := func(stdin []byte, args ...string) int64 {
		p.Run("explain", args[1])
		report := filepath.Join(b.TempDir(), "peak")
		template := p.Command(args...)
		command := exec.Command(rig.Need(b, "time"), append([]string{"--quiet", "--format=%M", "--output=" + report}, template.Args...)...)
		command.Dir, command.Env, command.Stdin, command.Stdout = template.Dir, template.Env, bytes.NewReader(stdin), io.Discard
		_ = command.Run() // One of them ends in limit.
		text, err := os.ReadFile(report)
		must(b, err)
		var kibibytes int64
		_, err = fmt.Sscan(string(text), &kibibytes)
		must(b, err)
		return kibibytes << 10
	}
	memoryUnder("Memory, a program that prints 10 GB", peak(nil, "call", "flood", "--json"), 100e6)
	small, large := peak(claim(100), "call", "echo", "--input", "-"), claim(10e6)
	held := peak(large, "call", "echo", "--input", "-") - small
	atMost("Memory, a call with 10 MB in and out", megabytes(held), "its input and output: "+megabytes(int64(2*len(large))), float64(held)/float64(2*len(large)), 3)
	line := append(claim(100), '\n')
	few, many := peak(bytes.Repeat(line, 2000), "call", "echo", "--each", "-"), peak(bytes.Repeat(line, 20000), "call", "echo", "--each", "-")
	atMost("Memory, --each of 20,000 lines", megabytes(many), "of 2,000: "+megabytes(few), float64(many)/float64(few), 1.2)
}
