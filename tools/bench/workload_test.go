package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
)

// scorer is a copy of examples/scorer with these packs added.
func scorer(b *testing.B, packs ...string) *rig.Project {
	b.Helper()
	p := rig.New(b, nil)
	if err := os.CopyFS(p.Dir, os.DirFS(filepath.Join(rig.Checkout(), "examples", "scorer"))); err != nil {
		b.Fatal(err)
	}
	p.Must(append([]string{"pack", "add"}, packs...)...)
	return p
}

// claim is a valid input of about that many bytes, with the id C-1042.
func claim(size int) []byte {
	text := bytes.NewBufferString(`{"id":"C-1042","amount":18250.5,"region":"eu","items":[{"sku":"roof","qty":2}`)
	for i := 0; text.Len() < size-20; i++ {
		fmt.Fprintf(text, `,{"sku":"part-%d","qty":%d}`, i*7919%100000, 1+i%40)
	}
	return append(text.Bytes(), "]}"...)
}

// piping runs a copy of the command on the input, and wants the claim's id in what it prints.
func piping(name string, template *exec.Cmd, input []byte) side {
	return side{name, func() error {
		command := exec.Command(template.Path, template.Args[1:]...)
		command.Dir, command.Env, command.Stdin = template.Dir, template.Env, bytes.NewReader(input)
		output, err := command.Output()
		if err != nil || !bytes.Contains(output, []byte("C-1042")) {
			return fmt.Errorf("%s printed %.200q: %w", strings.Join(command.Args, " "), output, err)
		}
		return nil
	}}
}

// bareCat is the cheapest way to run a program from Go.
func bareCat(input []byte) side { return piping("os/exec of cat", exec.Command("/bin/cat"), input) }
