package sandbox

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/e2e/rig"
)

// A host says what must work there. All else must be refused.
type host struct{ confines, namespaces, groups bool }

var hosts = map[string]host{
	"root":          {true, true, true},
	"delegated":     {true, true, true},
	"user":          {true, true, false},
	"no_namespaces": {true, false, false},
	"no_mounts":     {true, false, false},
	"bare":          {},
}

const (
	hostVariable = "AEL_TEST_HOST"
	nobody       = 65534
)

var here = hosts[os.Getenv(hostVariable)]

func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 2 && os.Args[1] == "act":
		act(os.Args[2], os.Args[3:])
	case len(os.Args) > 2 && os.Args[1] == "enter":
		enter(os.Args[2], os.Args[3:])
	case os.Getpid() == 1 && os.Args[0] == "/init":
		boot()
	}
	if flag.Parse(); os.Getenv(hostVariable) == "" {
		_ = flag.Set("test.skip", "^TestHere")
	}
	os.Exit(m.Run())
}

// install copies ael and this binary to where any user can run them.
func install(t *testing.T) (prefix string) {
	prefix, err := os.MkdirTemp("/var/tmp", "ael-test-")
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(prefix) })
	self, _ := os.Executable()
	shell(t, `cp -R "$1/bin" "$1/libexec" "$1/share" "$2" && cp "$3" "$2/bin/sandbox.test" && mkdir -m 1777 "$2/tmp" && chmod -R a+rX "$2"`, rig.Prefix(), prefix, self)
	return prefix
}

func shell(t *testing.T, script string, args ...string) {
	t.Helper()
	if output, err := exec.Command("sh", append([]string{"-c", script, "sh"}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryKindOfHost(t *testing.T) {
	prefix := install(t)
	for _, kind := range []string{"root", "user", "no_namespaces", "no_mounts", "bare"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			enterAs := kind
			if kind == "root" {
				groups := rig.OwnGroups(t)
				// As under docker --oom-kill-disable. Limits must hold all the same.
				shell(t, `for group; do [ ! -e "$group/memory.oom_control" ] || echo 1 >"$group/memory.oom_control"; done`, groups...)
				enterAs += ":" + strings.Join(groups, ",")
			}
			needHost(t, kind)
			selection := "-test.run=^TestHere"
			if kind == "no_mounts" { // It ends up as no_namespaces does.
				selection += "(WaysOut|ADefaultCall)"
			}
			if only := os.Getenv("AEL_TEST_ONLY"); only != "" {
				selection = "-test.run=^TestHere" + only
			}
			command := exec.Command(prefix+"/bin/sandbox.test", "enter", enterAs, selection, "-test.timeout=15m")
			command.Dir = prefix
			command.Env = append(os.Environ(), hostVariable+"="+kind, "AEL_PREFIX="+prefix, "TMPDIR="+prefix+"/tmp", "AEL_LEFT_OUT=")
			if output, err := command.CombinedOutput(); err != nil || !strings.HasSuffix(string(output), "PASS\n") {
				t.Fatalf("%v\n%s", err, output)
			}
		})
	}
}

// needHost leaves out the kinds of host that this machine cannot be made into.
func needHost(t *testing.T, kind string) {
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION); errno != 0 && kind != "bare" {
		rig.Lacking(t, "Landlock", "use Linux 5.13 or later")
	}
	if kind == "user" && exec.Command("unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", "--net", "true").Run() != nil {
		rig.Lacking(t, "user namespaces", "see ael doctor")
	}
}

// enter makes this process one on that kind of host, and starts the tests in it.
func enter(kind string, args []string) {
	runtime.LockOSThread()
	kind, groups, _ := strings.Cut(kind, ":")
	for group := range strings.SplitSeq(groups, ",") {
		if group != "" {
			must(os.WriteFile(group+"/cgroup.procs", []byte("0"), 0))
		}
	}
	if kind != "root" && os.Geteuid() == 0 {
		must(syscall.Setgroups(nil))
		must(syscall.Setgid(nobody))
		must(syscall.Setuid(nobody))
	}
	switch kind {
	case "no_mounts": // Ubuntu gives the namespace, and refuses what is done in it.
		forbid(unix.SYS_MOUNT, 0, unix.EACCES)
	case "bare":
		forbid(unix.SYS_LANDLOCK_CREATE_RULESET, 0, unix.ENOSYS)
		fallthrough
	case "no_namespaces": // So does Docker's filter.
		forbid(unix.SYS_CLONE, unix.CLONE_NEWUSER|unix.CLONE_NEWNS, unix.EPERM)
		forbid(unix.SYS_UNSHARE, unix.CLONE_NEWUSER|unix.CLONE_NEWNS, unix.EPERM)
		forbid(unix.SYS_CLONE3, 0, unix.ENOSYS)
	}
	must(syscall.Exec(os.Args[0], append(os.Args[:1], args...), append(os.Environ(), "AEL_TEST_GROUPS="+groups)))
}

// forbid fails a system call, or those of its calls whose first argument has one of the flags.
func forbid(call, flags uint32, errno unix.Errno) {
	const load, equal, anySet, give = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_JMP | unix.BPF_JSET, unix.BPF_RET
	program := []unix.SockFilter{
		{Code: load}, {Code: equal, K: call, Jf: 3}, {Code: load, K: 16}, {Code: anySet, K: flags, Jf: uint8(min(flags, 1))},
		{Code: give, K: unix.SECCOMP_RET_ERRNO | uint32(errno)}, {Code: give, K: unix.SECCOMP_RET_ALLOW},
	}
	must(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	whole := &unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(whole))); errno != 0 {
		must(errno)
	}
}

func must(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
