//go:build unix

package page

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ael-lang/ael/e2e/rig"
)

// Run performs a page's steps in a project's folder. "<!-- needs jq ruby -->"
// names the programs that it cannot do without.
func Run(t *testing.T, project *rig.Project, text string) {
	for _, need := range regexp.MustCompile(`<!-- needs (.+?) -->`).FindAllStringSubmatch(text, -1) {
		for program := range strings.FieldsSeq(need[1]) {
			rig.Need(t, program)
		}
	}
	s := newShell(t, project)
	for _, step := range stepsOf(text) {
		s.perform(t, step)
	}
}

// A shell carries exported variables and the working folder from one command to the next.
type shell struct {
	project *rig.Project
	scratch string
}

func newShell(t *testing.T, project *rig.Project) *shell {
	s := &shell{project: project, scratch: t.TempDir()}
	state := fmt.Sprintf("export AEL_HOME=%q PATH=%q:\"$PATH\"; cd %q\n", s.project.Home, filepath.Dir(rig.Binary()), s.project.Dir)
	if err := errors.Join(os.MkdirAll(s.project.Dir, 0o755), os.WriteFile(s.state(), []byte(state), 0o600)); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *shell) state() string { return filepath.Join(s.scratch, "state") }

func (s *shell) perform(t *testing.T, step *step) {
	if step.file != "" {
		s.project.Write(step.file, step.text)
		return
	}
	log, err := os.CreateTemp(s.scratch, "output")
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	output := func() string {
		text, _ := os.ReadFile(log.Name())
		return string(text)
	}
	text, background := strings.CutSuffix(strings.TrimSpace(step.command), "&")
	script := "source \"$0\"\n" + text + "\n"
	if !background {
		script += `code=$?; { export -p; printf 'cd %q\n' "$PWD"; } >"$0"; exit $code`
	}
	command := exec.Command("bash", "-c", script, s.state())
	command.Stdout, command.Stderr, command.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	end := func(signal syscall.Signal) { _ = syscall.Kill(-command.Process.Pid, signal) }
	if background {
		t.Cleanup(func() {
			end(syscall.SIGTERM)
			_ = command.Wait()
			rig.Eventually(t, text+"has ended", func() bool { return syscall.Kill(-command.Process.Pid, 0) != nil })
			if t.Failed() {
				t.Logf("line %d printed:\n%s", step.line, output())
			}
		})
		rig.Eventually(t, text+"is ready", func() bool { return step.missing(output()) == "" })
		return
	}
	defer time.AfterFunc(5*time.Minute, func() { end(syscall.SIGKILL) }).Stop()
	_ = command.Wait()
	if code, missing := command.ProcessState.ExitCode(), step.missing(output()); code != step.code || missing != "" {
		t.Fatalf("line %d: $ %s\nexit code %d, want %d; missing line: %q\n%s", step.line, text, code, step.code, missing, output())
	}
}
