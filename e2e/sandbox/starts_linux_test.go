package sandbox

import (
	"io"
	"net/http"
	"strings"
	"testing"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"github.com/ael-lang/ael/e2e/rig"
)

// The script does the same to a child of its own, and to the process that did its imports.
var started = map[string]string{
	"ael.cue": `_python: {pack: "execution/python", runtime: {path: "/usr/bin/python3", version: ">=3.9"}}
	calls: warm: _python & {program: "reach.py", start: "warm", env: PYTHONPATH: "lib/site-packages", permissions: read: ["lib"]}
	calls: resident: _python & {program: "count.py", entry: "count", start: "resident"}`,
	"lib/site-packages/stamp.py": "import os\nPID = os.getpid()",
	"count.py":                   "import itertools\ncount = itertools.count(41).__next__",
	"reach.py": `import os, resource, signal, subprocess, sys, stamp
def done(pid):
    count = 0
    for act in (
        lambda: os.kill(pid, signal.SIGCONT), lambda: open("/proc/%d/mem" % pid, "rb"), lambda: os.readlink("/proc/%d/fd/0" % pid),
        lambda: resource.prlimit(pid, resource.RLIMIT_NOFILE), lambda: os.setpriority(os.PRIO_PROCESS, pid, 19),
        lambda: os.sched_setaffinity(pid, os.sched_getaffinity(0)),
    ):
        try:
            act()
            count += 1
        except OSError:
            pass
    return count
if stamp.PID != os.getpid():
    child = subprocess.Popen(["sleep", "60"])
    print("forked:", done(child.pid), "to a child,", done(stamp.PID), "to the template")
    child.kill(), child.wait()
else:
    print("prepared" if sys._getframe().f_back else "cold")`,
}

func TestHereWarmAndResidentCallsRunAndCannotReachATemplate(t *testing.T) {
	if !here.confines {
		return
	}
	t.Parallel()
	p := rig.New(t, started, "execution/python", "server/http")
	server := p.Serve("--http", "127.0.0.1:0")
	call := func(name string) string {
		request, _ := http.NewRequest(http.MethodPost, server.Printed["http"]+"/v1/calls/"+name, nil)
		request.Header.Set("Authorization", "Bearer "+server.Printed["token"])
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
	warm := `"prepared\n"`
	if abi, _ := landlock.LandlockGetABIVersion(); here.namespaces && abi >= 6 {
		warm = `"forked: 6 to a child, 0 to the template\n"`
	}
	// The first calls may come before a process is ready.
	rig.Eventually(t, "a call is warm", func() bool {
		return !strings.Contains(call("warm")+call("warm"), `"cold\n"`)
	})
	for _, step := range [][2]string{{"warm", warm}, {"warm", warm}, {"resident", "41"}, {"resident", "42"}} {
		if got := call(step[0]); !strings.Contains(got, `"result":`+step[1]) {
			t.Errorf("%s: want %s, got %s", step[0], step[1], got)
		}
	}
}
