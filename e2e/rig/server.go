package rig

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// A Server is a running "ael serve".
type Server struct {
	// Printed holds the lines that it printed at start, by their labels, such as "http" and "token".
	Printed map[string]string
	Log     *Output
	Command *exec.Cmd
	// Exited is closed once it has.
	Exited chan struct{}
}

// Serve starts "ael serve" and waits until it is ready. It is drained when the test ends.
func (p *Project) Serve(args ...string) *Server {
	p.t.Helper()
	return p.Start(append([]string{"serve"}, args...)...)
}

// Start is Serve for any command that prints "ready", such as "ael worker".
func (p *Project) Start(args ...string) *Server {
	p.t.Helper()
	s := &Server{Printed: map[string]string{}, Log: &Output{}, Exited: make(chan struct{})}
	s.Command = p.Command(args...)
	s.Command.Stdout, s.Command.Stderr = s.Log, s.Log
	if err := s.Command.Start(); err != nil {
		p.t.Fatal(err)
	}
	go func() {
		_ = s.Command.Wait()
		close(s.Exited)
	}()
	p.t.Cleanup(func() {
		_ = s.Command.Process.Signal(syscall.SIGTERM)
		<-s.Exited
	})
	Eventually(p.t, "ael serve is ready", func() bool {
		select {
		case <-s.Exited:
			p.t.Fatalf("ael serve exited:\n%s", s.Log)
		default:
		}
		return strings.Contains("\n"+s.Log.String(), "\nready\n")
	})
	for line := range strings.Lines(s.Log.String()) {
		if label, value, found := strings.Cut(line, ": "); found {
			s.Printed[label] = strings.TrimSpace(value)
		}
	}
	return s
}

// Family lists a process and all beneath it, on Linux.
func Family(pid int) []int {
	family := []int{pid}
	lists, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/task/*/children")
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for word := range bytes.FieldsSeq(text) {
			child, _ := strconv.Atoi(string(word))
			family = append(family, Family(child)...)
		}
	}
	return family
}

// NodeModules is the folder where tools/test-env.sh put these npm packages.
// A script finds them with createRequire(process.env.NODE_MODULES).
func NodeModules(t testing.TB, packages ...string) string {
	t.Helper()
	cache, _ := os.UserCacheDir()
	folder := filepath.Join(cmp.Or(os.Getenv("AEL_TEST_TOOLS"), filepath.Join(cache, "ael-test")), "npm", "node_modules")
	for _, name := range packages {
		if _, err := os.Stat(filepath.Join(folder, name, "package.json")); err != nil {
			Lacking(t, name, "run make test with npm on PATH")
		}
	}
	return folder + string(filepath.Separator)
}
