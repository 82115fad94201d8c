package rig

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// Scripts runs each .txtar file in a folder as a testscript, with ael on PATH
// and an $AEL_HOME outside the script's folder. Two commands are added:
//
//	need PROGRAM...       leaves the script out, as [Need] does
//	exits CODE PROGRAM... runs a program, and wants that exit code
func Scripts(t *testing.T, dir string) {
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", filepath.Dir(Binary())+string(os.PathListSeparator)+os.Getenv("PATH"))
			env.Setenv("AEL_HOME", t.TempDir())
			env.Values[testKey{}] = env.T()
			env.Setenv("CHECKOUT", Checkout())
			// Version managers find their runtimes through these.
			for _, name := range []string{"HOME", "PYENV_ROOT", "DOTNET_ROOT"} {
				env.Setenv(name, os.Getenv(name))
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"need": need, "exits": exits},
	})
}

func need(script *testscript.TestScript, _ bool, programs []string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			script.Check(leaveOut(program, howToGetPrograms))
			script.Value(testKey{}).(testscript.T).Skip("needs " + program)
		}
	}
}

type testKey struct{}

func exits(script *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	script.Check(err)
	got := 0
	err = script.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	script.Check(err)
	if got != want {
		script.Fatalf("exit code %d, want %d", got, want)
	}
}
