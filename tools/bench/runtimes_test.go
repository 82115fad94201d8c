package bench

import (
	"os/exec"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
)

// BenchmarkRuntimes holds a cold call of each runtime against the bare program
// plus what ael adds to the echo call.
func BenchmarkRuntimes(b *testing.B) {
	p := scorer(b, "execution/process", "execution/python", "execution/javascript", "execution/jvm", "execution/dotnet")
	inProject := func(words []string) *exec.Cmd {
		command := exec.Command(rig.Need(b, words[0]), words[1:]...)
		command.Dir = p.Dir
		return command
	}
	input := claim(0)
	for _, r := range []struct {
		name, call  string
		build, bare []string
		input       []byte
	}{
		{"Python", "score", nil, []string{"/usr/bin/python3", "score.py"}, input},
		{"Node.js", "node", nil, []string{"node", "score.mjs"}, input},
		{
			"Java", "java", []string{"javac", "-d", "classes", "Score.java"}, []string{"java", "-cp", "classes", "Score", "C-1042", "10", "2"},
			[]byte(`{"id":"C-1042","amount":10,"quantities":[2]}`),
		},
		{".NET", "dotnet", []string{"dotnet", "build", "dotnet", "-o", "dotnet/out", "--disable-build-servers"}, []string{"dotnet", "dotnet/out/Score.dll"}, input},
	} {
		if r.build != nil {
			build := inProject(r.build)
			build.Env = append(build.Environ(), "DOTNET_CLI_TELEMETRY_OPTOUT=1")
			if output, err := build.CombinedOutput(); err != nil {
				b.Fatalf("%v: %s", err, output)
			}
		}
		measured := inTurn(b, 30, 0,
			piping("ael", p.Command("call", r.call, "--input", "-"), r.input), piping("bare", inProject(r.bare), r.input),
			piping("echo", p.Command("call", "echo", "--input", "-"), input), bareCat(input))
		allowed := measured[1].percentile(50) + measured[2].percentile(50) - measured[3].percentile(50)
		atMost("Cold call, "+r.name, measured[0].String(), "the bare program and ael's cost: "+milliseconds(allowed),
			float64(measured[0].percentile(50))/float64(allowed), 1)
	}
}
