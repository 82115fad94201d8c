package runtimes

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

// watchForOpens returns a function that gives the kernel's record of the files opened in a folder.
func watchForOpens(t *testing.T, folder string) func() string {
	events, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err == nil {
		_, err = unix.InotifyAddWatch(events, folder, unix.IN_OPEN)
	}
	if err != nil {
		t.Fatal(err)
	}
	return func() string {
		defer unix.Close(events)
		record := make([]byte, 1<<16)
		size, _ := unix.Read(events, record)
		return string(record[:max(size, 0)])
	}
}

func TestCallWithACachedPlanStartsNoPack(t *testing.T) {
	t.Parallel()
	p := rig.New(t, map[string]string{
		"ael.cue":  `calls: hello: {pack: "execution/python", program: "hello.py", runtime: version: "3"}`,
		"hello.py": `print("hello")`,
	}, "execution/python")
	startsPack := func() bool {
		opened := watchForOpens(t, filepath.Join(p.Home, "data", "packs", "programs"))
		p.Call(run.OK, "hello")
		return opened() != ""
	}

	if !startsPack() {
		t.Fatal("the first call started no pack")
	}
	if startsPack() {
		t.Error("the second call started a pack")
	}
	p.Write("new.py", "")
	if startsPack() {
		t.Error("a new file beside the program started a pack")
	}
}

func TestPlanFollowsTheRuntimeOnPath(t *testing.T) {
	t.Parallel()
	p := rig.New(t, map[string]string{
		"ael.cue":  `calls: which: {pack: "execution/python", program: "which.py", runtime: version: "3"}`,
		"which.py": `import sys; print(sys.prefix)`,
	}, "execution/python")
	venv := filepath.Join(t.TempDir(), "earlier")
	p.Env = []string{"PATH=" + venv + "/bin:/usr/bin:/bin"}
	if got := p.Must("call", "which").Stdout; got != "/usr\n" {
		t.Fatalf("got %q", got)
	}

	if output, err := exec.Command("/usr/bin/python3", "-m", "venv", "--without-pip", venv).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if got := p.Must("call", "which").Stdout; got != venv+"\n" {
		t.Fatalf("with one earlier on PATH, got %q", got)
	}

	os.Remove(venv + "/bin/python3")
	must(t, os.Symlink("/bin/true", venv+"/bin/python3"))
	p.Call(run.Unavailable, "which")
}

func TestChangedPackIsRefusedThoughItsPlanIsCached(t *testing.T) {
	t.Parallel()
	p := rig.New(t, map[string]string{"ael.cue": `calls: yes: {pack: "execution/process", program: "true"}`}, "execution/process")
	p.Call(run.OK, "yes")

	path := installedProgram(t, p)
	program, _ := os.ReadFile(path)
	program[len(program)/2]++
	must(t, os.Chmod(path, 0o700))
	if err := os.WriteFile(path, program, 0o700); err != nil {
		t.Fatal(err)
	}

	if got := p.Call(run.Unavailable, "yes").Error.Message; !strings.Contains(got, "damaged") {
		t.Errorf("got %s", got)
	}
}

func TestWhatAKilledServerLeavesIsRemovedByTheNext(t *testing.T) {
	t.Parallel()
	p := rig.New(t, map[string]string{"ael.cue": ""}, "server/http")
	temp, err := os.MkdirTemp("/tmp", "t") // It is short enough for sockets.
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(temp)
	p.Env = []string{"TMPDIR=" + temp}
	serve := func() (kill func()) {
		var said rig.Output
		server := p.Command("serve", "--http", "127.0.0.1:0")
		server.Stdout = &said
		if err := server.Start(); err != nil {
			t.Fatal(err)
		}
		said.Await(t, "ready")
		return func() { _, _ = server.Process.Kill(), server.Wait() }
	}
	serve()()
	left, _ := filepath.Glob(temp + "/*")
	if len(left) == 0 {
		t.Fatal("it left nothing to remove")
	}
	defer serve()()
	for _, folder := range left {
		rig.Eventually(t, folder+" is removed", func() bool {
			_, err := os.Stat(folder)
			return err != nil
		})
	}
}
