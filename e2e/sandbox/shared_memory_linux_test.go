package sandbox

import (
	"os"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
)

const sharesMemory = `import multiprocessing, os, signal, sys
from multiprocessing import shared_memory
def opens(path):
    try:
        os.close(os.open(path, os.O_RDWR | os.O_NOFOLLOW))
        return True
    except OSError:
        return False
found = [opens(path) for path in (sys.argv[1], "/dev/shm/../shm/" + os.path.basename(sys.argv[1]), sys.argv[1] + "-left")]
os.close(os.open(sys.argv[1] + "-left", os.O_RDWR | os.O_CREAT | os.O_EXCL))
with multiprocessing.Pool(2) as pool:
    squares = pool.starmap(pow, [(2, 2), (3, 2)])
made = shared_memory.SharedMemory(create=True, size=1)
made.buf[0] = multiprocessing.Value("i", 7).value
again = shared_memory.SharedMemory(made.name)
signal.signal(signal.SIGALRM, lambda *_: None), signal.siginterrupt(signal.SIGALRM, False)
signal.setitimer(signal.ITIMER_REAL, 0.0003, 0.0003)
for _ in range(300):  # A call that a signal restarts must not have been made already.
    os.close(os.open(sys.argv[1] + "-brief", os.O_RDWR | os.O_CREAT | os.O_EXCL))
    os.unlink(sys.argv[1] + "-brief")
signal.setitimer(signal.ITIMER_REAL, 0)
print(found, squares, again.buf[0])
made.unlink()`

func TestHereSharedMemoryIsTheRunsOwn(t *testing.T) {
	if !here.confines {
		return
	}
	rig.Need(t, "/usr/bin/python3")
	hosts, err := os.CreateTemp("/dev/shm", "ael-test-")
	check(t, err)
	hosts.Close()
	defer os.Remove(hosts.Name())
	defer os.Remove(hosts.Name() + "-left")
	w := newWorld(t)
	command := w.script(`exec /usr/bin/python3 -c "$0" "$1"`)
	command.Args = append(command.Args, sharesMemory, hosts.Name())

	b := w.open(w.policy())
	for range 2 {
		if got := w.run(b, command, nil); !got.ok() || got.output != "[False, False, False] [4, 9] 7\n" {
			t.Errorf("by default: %+v", got)
		}
	}
	granted := w.policy()
	granted.Write = append(granted.Write, "/dev/shm")
	if got := w.run(w.open(granted), command, nil); !got.ok() || got.output != "[True, True, False] [4, 9] 7\n" {
		t.Errorf("with the host's granted: %+v", got)
	}
}
