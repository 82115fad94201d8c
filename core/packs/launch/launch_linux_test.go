package launch

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/schemas/packpb"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/sdk"
)

// The test binary is also the pack under test, and a host that starts one.
func TestMain(m *testing.M) {
	switch act, detail, _ := strings.Cut(os.Getenv("ACT"), " "); act {
	case "":
		home, _ := os.MkdirTemp("", "home")
		defer os.RemoveAll(home)
		os.Setenv("AEL_HOME", home)
		m.Run()
	case "serve":
		sdk.ServeRuntime(witness{})
	case "newer":
		sdk.Handshake.ProtocolVersion = 7
		sdk.ServeRuntime(witness{})
	case "crash":
		panic("out of cheese")
	case "say":
		fmt.Println(detail)
		time.Sleep(time.Hour)
	case "flood":
		for range 1000 {
			os.Stdout.Write(make([]byte, 1<<16))
		}
	case "hang":
		fmt.Fprintln(os.Stderr, "hanging")
		time.Sleep(time.Hour)
	case "host":
		pack, err := Start(context.Background(), self(), Options{Env: []string{"ACT=serve"}})
		if err != nil {
			panic(err)
		}
		fmt.Println(observe(pack).Name)
		time.Sleep(time.Hour)
	}
}

// A witness tells what it was given.
type witness struct{ sdk.Executable }

func (witness) Probe(sdk.Declaration) (sdk.Probe, error) {
	stdin, _ := io.ReadAll(os.Stdin)
	return sdk.Probe{Name: strconv.Itoa(os.Getpid()), Command: string(stdin), Args: os.Environ()}, nil
}

func observe(pack *Pack) *packpb.ProbeResponse {
	seen, err := packpb.NewRuntimeClient(pack.Conn).Probe(context.Background(), &packpb.ProbeRequest{})
	if err != nil {
		panic(err)
	}
	return seen
}

func installedAt(path string) *packs.Installed {
	data, err := os.ReadFile(path)
	if err != nil {
		panic(err)
	}
	return &packs.Installed{Pin: packs.Pin{Name: "test/pack"}, Path: path, Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(data))}
}

var self = sync.OnceValue(func() *packs.Installed { return installedAt("/proc/self/exe") })

func install(t *testing.T, from string) *packs.Installed {
	data, err := os.ReadFile(from)
	path := filepath.Join(t.TempDir(), "pack")
	if err := errors.Join(err, os.WriteFile(path, data, 0o755)); err != nil {
		t.Fatal(err)
	}
	return installedAt(path)
}

func serving(t *testing.T) *Pack {
	pack, err := Start(t.Context(), self(), Options{Env: []string{"ACT=serve"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pack.Close)
	return pack
}

func TestPackGetsNoEnvironmentOrInput(t *testing.T) {
	t.Setenv("CANARY", "1")
	reader, writer, _ := os.Pipe()
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	os.Stdin = reader
	fmt.Fprint(writer, "the host's")
	writer.Close()

	seen := observe(serving(t))

	if env := strings.Join(seen.Args, " "); strings.Contains(env, "CANARY") || !strings.Contains(env, "ACT=serve") {
		t.Errorf("its environment is %s", env)
	}
	if left, _ := io.ReadAll(reader); seen.Command != "" || string(left) != "the host's" {
		t.Errorf("it read %q and left %q", seen.Command, left)
	}
}

func TestLongTempFolderDoesNotBreakTheSocket(t *testing.T) {
	long := filepath.Join(t.TempDir(), strings.Repeat("x", 120))
	must(t, os.Mkdir(long, 0o700))
	t.Setenv("TMPDIR", long)
	pack := serving(t)
	observe(pack)
	pack.Close()
	if _, err := os.Stat(pack.process.socketFolder); err == nil {
		t.Error("the socket's folder was left behind")
	}
}

func TestChangedPackIsNotStarted(t *testing.T) {
	installed := install(t, "/proc/self/exe")
	file, _ := os.OpenFile(installed.Path, os.O_APPEND|os.O_WRONLY, 0)
	fmt.Fprint(file, "x")
	file.Close()
	_, err := Start(t.Context(), installed, Options{Env: []string{"ACT=serve"}})
	if err == nil || !strings.Contains(err.Error(), "has changed since its signature was verified") {
		t.Fatalf("got %v", err)
	}
}

func execute(program *verified) error {
	defer program.close()
	command := exec.Command(program.path)
	program.prepare(command)
	return command.Run()
}

func TestTheBytesVerifiedAreTheBytesExecuted(t *testing.T) {
	installed := install(t, "/bin/true")
	program, err := openVerified(installed)
	if err != nil {
		t.Fatal(err)
	}
	failing, _ := os.ReadFile("/bin/false")
	if err := os.WriteFile(installed.Path, failing, 0o755); err != nil {
		t.Fatal(err)
	}
	if _, err := program.file.WriteAt(failing, 0); !errors.Is(err, syscall.EPERM) {
		t.Errorf("writing to the verified copy: %v", err)
	}
	if err := execute(program); err != nil {
		t.Errorf("the replacement ran: %v", err)
	}
}

func TestPackStartsAtOnceWhileOthersFork(t *testing.T) {
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			for range 125 {
				program, err := openVerified(install(t, "/bin/true"))
				if err == nil {
					err = execute(program)
				}
				if err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	workers.Wait()
}

func TestFaultyPacksAreNamedForTheirFault(t *testing.T) {
	other, err := net.Listen("unix", filepath.Join(ShortTempFolder(), fmt.Sprint("ael-test-", os.Getpid())))
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	for act, want := range map[string]string{
		"crash":     "ended before it answered panic: out of cheese",
		"newer":     "speaks protocol 7, and this ael speaks protocol 1",
		"say hello": "does not speak the pack protocol",
		"flood":     "does not speak the pack protocol",
		"say 1|1|unix|" + other.Addr().String() + "|grpc": "is not a socket in the pack's own folder",
	} {
		_, err := Start(t.Context(), self(), Options{Env: []string{"ACT=" + act}})
		if err == nil {
			t.Fatalf("%s: it started", act)
		}
		problem := run.AsProblem(err, "")
		if problem.Outcome != run.Unavailable || !strings.Contains(problem.Message+" "+problem.Trace, want) {
			t.Errorf("%s: got %+v, want %q", act, problem, want)
		}
	}
}

type onWrite func()

func (f onWrite) Write(data []byte) (int, error) { f(); return len(data), nil }

func TestCancellingEndsAPackThatHangs(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := Start(ctx, self(), Options{Env: []string{"ACT=hang"}, Stderr: onWrite(cancel)})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
}

func TestClosingEndsAPackThatIsStuck(t *testing.T) {
	pack := serving(t)
	pid, _ := strconv.Atoi(observe(pack).Name)
	must(t, syscall.Kill(pid, syscall.SIGSTOP))
	pack.Close()
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Fatalf("it is still there: %v", err)
	}
}

func TestPackIsOutOfReachOfCtrlCAndEndsWithItsHost(t *testing.T) {
	host := exec.CommandContext(t.Context(), "/proc/self/exe")
	temp, _ := os.MkdirTemp(ShortTempFolder(), "")
	defer os.RemoveAll(temp)
	host.Env = []string{"ACT=host", "TMPDIR=" + temp, "AEL_HOME=" + temp}
	stdout, _ := host.StdoutPipe()
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	var pid int
	if _, err := fmt.Fscanln(bufio.NewReader(stdout), &pid); err != nil {
		t.Fatal(err)
	}
	if group, _ := syscall.Getpgid(pid); group != pid {
		t.Errorf("pack %d is in process group %d", pid, group)
	}
	ended, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(ended)

	must(t, host.Process.Kill())
	_ = host.Wait() // It was stopped.

	ready, err := 0, error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		ready, err = unix.Poll([]unix.PollFd{{Fd: int32(ended), Events: unix.POLLIN}}, 60_000)
	}
	if ready != 1 {
		t.Fatalf("the pack outlived its host: %v", err)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
