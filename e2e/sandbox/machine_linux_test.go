package sandbox

import (
	"context"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/e2e/rig"
)

// Debian's kernels have version 2 control groups alone, and versions 6 and 2 of Landlock.
func TestOlderKernelsWithDelegatedControlGroups(t *testing.T) {
	qemu, _ := rig.Need(t, "qemu-system-x86_64"), rig.Need(t, "cpio")
	self, _ := os.Executable()
	binary, err := elf.Open(self)
	check(t, err)
	defer binary.Close()
	if runtime.GOARCH != "amd64" || slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		rig.Lacking(t, "a static amd64 test binary", "run make test on amd64")
	}
	image := filepath.Join(t.TempDir(), "initrd")
	shell(t, `set -e; mkdir -p "$1.root/ael/bin" "$1.root/ael/libexec/ael"; cd "$1.root"
		cp "$2" ael/bin/sandbox.test; ln -s ael/bin/sandbox.test init; cp "$3/bin/ael" ael/bin
		for helper in box cue pack plan; do cp "$3/libexec/ael/ael-$helper" ael/libexec/ael; done
		"$4/build/tools/bundle" -out ael/share/ael "$4/plugins/execution/process=$4/build/packs/process"
		chmod -R a+rX .; find . | cpio -o -H newc -R 0:0 --quiet >"$1"`, image, self, rig.Prefix(), rig.Checkout())
	for _, version := range []string{"6.12", "6.1"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			kernels, _ := filepath.Glob(filepath.Join(os.Getenv("AEL_TEST_TOOLS"), "kernels", "boot", "vmlinuz-"+version+".*"))
			if len(kernels) == 0 {
				rig.Lacking(t, "Debian's kernels", "run make test as root on Debian 12")
			}
			ctx, cancel := context.WithTimeout(t.Context(), 15*time.Minute)
			defer cancel()
			output, err := exec.CommandContext(ctx, qemu, "-accel", "tcg", "-m", "1536", "-smp", "1", "-nodefaults", "-nic", "none", "-display", "none",
				"-serial", "stdio", "-no-reboot", "-kernel", kernels[0], "-initrd", image,
				"-append", "console=ttyS0 quiet loglevel=1 panic=-1 mitigations=off AEL_TEST_ONLY="+os.Getenv("AEL_TEST_ONLY")).CombinedOutput()
			if err != nil || strings.Count(string(output), "\nPASS") != 2 {
				t.Fatalf("%v\n%s", err, output)
			}
		})
	}
}

// boot is the virtual machine's first process. It runs the tests as a user with
// a delegated group, and the ways out again with no namespaces.
func boot() {
	// The initial root cannot be the source of a mount, so it is mounted over itself.
	must(os.Mkdir("/new", 0o755))
	must(unix.Mount("/", "/new", "", unix.MS_BIND, ""))
	must(os.Chdir("/new"))
	must(unix.Mount(".", "/", "", unix.MS_MOVE, ""))
	must(unix.Chroot("."))
	for _, mount := range [][2]string{{"proc", "/proc"}, {"sysfs", "/sys"}, {"cgroup2", "/sys/fs/cgroup"}, {"devtmpfs", "/dev"}, {"tmpfs", "/tmp"}, {"tmpfs", "/dev/shm"}, {"devpts", "/dev/pts"}} {
		must(os.MkdirAll(mount[1], 0o755))
		must(unix.Mount(mount[0], mount[1], mount[0], 0, ""))
	}
	must(os.Mkdir("/etc", 0o755))
	must(os.WriteFile("/etc/hosts", []byte("127.0.0.1 localhost\n"), 0o644))
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	must(err)
	loopback, _ := unix.NewIfreq("lo")
	loopback.SetUint16(unix.IFF_UP)
	must(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback))

	// As systemd delegates: the user owns the folder and these three files.
	const group = "/sys/fs/cgroup/delegated"
	must(os.WriteFile("/sys/fs/cgroup/cgroup.subtree_control", []byte("+memory +pids"), 0))
	must(os.Mkdir(group, 0o755))
	for _, name := range []string{".", "cgroup.procs", "cgroup.threads", "cgroup.subtree_control"} {
		must(os.Chown(filepath.Join(group, name), nobody, nobody))
	}
	fmt.Println()
	for _, run := range [][2]string{{"delegated:" + group, "WaysOut|Limits|NothingOutlives|Destinations|ADefaultCall"}, {"no_namespaces", "WaysOut|NothingOutlives|OwnFiles"}} {
		kind, _, _ := strings.Cut(run[0], ":")
		if only := os.Getenv("AEL_TEST_ONLY"); only != "" {
			run[1] = only
		}
		command := exec.Command("/ael/bin/sandbox.test", "enter", run[0], "-test.run=^TestHere("+run[1]+")")
		command.Stdout, command.Stderr, command.Env = os.Stdout, os.Stdout, []string{hostVariable + "=" + kind, "AEL_PREFIX=/ael", "CI=true"}
		_ = command.Run() // What it printed is judged outside.
	}
	_ = unix.IoctlSetInt(1, unix.TCSBRK, 1) // Wait for the console to drain.
	must(unix.Reboot(unix.LINUX_REBOOT_CMD_RESTART))
}
