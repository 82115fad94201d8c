package sandbox

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// acts are what the program in a box can be told to do. It exits with 0 if the act succeeded.
var acts = map[string]func(args []string) error{
	"nothing":  func([]string) error { return nil },
	"read":     func(args []string) error { return show(args[0]) },
	"write":    func(args []string) error { return os.WriteFile(os.ExpandEnv(args[0]), []byte("written"), 0o644) },
	"chmod":    func(args []string) error { return os.Chmod(args[0], 0o600) },
	"set_user": func(args []string) error { return os.Chmod(args[0], 0o755|os.ModeSetuid) },
	"touch":    func(args []string) error { return os.Chtimes(args[0], time.Unix(1, 0), time.Unix(1, 0)) },
	"truncate": func(args []string) error { return os.Truncate(args[0], 0) },
	"symlink":  func(args []string) error { return errors.Join(os.Symlink(args[0], args[1]), show(args[1])) },
	"link":     func(args []string) error { return errors.Join(os.Link(args[0], args[1]), show(args[1])) },
	"rename":   func(args []string) error { return errors.Join(os.Rename(args[0], args[1]), show(args[1])) },
	"signal":   func(args []string) error { return syscall.Kill(number(args[0]), syscall.SIGCONT) },
	"spawn":    func([]string) error { return again("nothing").Run() },
	"sleep":    func([]string) error { time.Sleep(10 * time.Minute); return nil },
	"fchmod": func(args []string) error {
		file, err := os.Open(args[0])
		return errors.Join(err, file.Chmod(0o600))
	},
	"open_truncating": func(args []string) error {
		_, err := os.OpenFile(args[0], os.O_RDONLY|os.O_TRUNC, 0)
		return err
	},
	"read_later": func(args []string) error {
		fmt.Println("ready")
		_, _ = io.ReadAll(os.Stdin)
		return show(args[0])
	},
	"read_descriptor": func(args []string) error {
		_, err := unix.Pread(number(args[0]), make([]byte, 1), 0)
		return err
	},
	"set_limit": func(args []string) error {
		var limit unix.Rlimit
		return errors.Join(unix.Getrlimit(unix.RLIMIT_CORE, &limit), unix.Prlimit(number(args[0]), unix.RLIMIT_CORE, &limit, nil))
	},
	// send succeeds once the other side has answered.
	"send": func(args []string) error {
		var dialer net.Dialer
		dialer.SetMultipathTCP(len(args) > 2)
		connection, err := dialer.Dial(args[0], args[1])
		if err != nil {
			return err
		}
		if _, err = connection.Write([]byte("hello")); args[0] == "udp" || args[0] == "unixgram" {
			return err
		}
		_, err = io.ReadFull(connection, make([]byte, 5))
		return err
	},
	"own_socket": func([]string) error {
		listener, err := net.Listen("unix", os.TempDir()+"/own")
		if err == nil {
			_, err = net.Dial("unix", listener.Addr().String())
		}
		return err
	},
	"own_child": func([]string) error {
		child := again("sleep")
		return errors.Join(child.Start(), child.Process.Kill())
	},
	// daemon leaves a process in a session of its own, which holds a lock on the file.
	"daemon": func(args []string) error {
		file, err := os.Open(args[0])
		child := again("sleep")
		child.ExtraFiles, child.Stdout, child.SysProcAttr = []*os.File{file}, os.Stdout, &syscall.SysProcAttr{Setsid: true}
		if err := errors.Join(err, unix.Flock(int(file.Fd()), unix.LOCK_EX), child.Start()); err != nil {
			return err
		}
		if fmt.Println("ready", child.Process.Pid); len(args) > 1 {
			time.Sleep(10 * time.Minute)
		}
		return nil
	},
	// several starts children that do an act, and succeeds whatever becomes of them.
	"several": func(args []string) error {
		var children []*exec.Cmd
		for range number(args[0]) {
			if child := again(args[1:]...); child.Start() == nil {
				children = append(children, child)
			}
		}
		for _, child := range children {
			_ = child.Wait()
		}
		return nil
	},
	"storm": func(args []string) error {
		for i := 0; i < 2 && number(args[0]) > 0; i++ {
			if child := again("storm", strconv.Itoa(number(args[0])-1)); child.Start() == nil {
				defer func() { _ = child.Wait() }()
			}
		}
		time.Sleep(300 * time.Millisecond)
		return nil
	},
	"allocate": func(args []string) error {
		memory, err := unix.Mmap(-1, 0, number(args[0])<<20, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
		for i := 0; i < len(memory); i += 4096 {
			memory[i] = 1
		}
		return err
	},
	"spin": func(args []string) error {
		for used := (unix.Timespec{}); used.Nano() < int64(number(args[0]))*1e6; {
			_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &used)
		}
		return nil
	},
	"fill": func(args []string) error {
		for i := range number(args[0]) {
			_ = os.WriteFile(fmt.Sprint(os.TempDir(), "/", i), make([]byte, 1<<20), 0o644)
		}
		for i := 0; len(args) > 1 && i < number(args[0]); i++ {
			_ = os.Remove(fmt.Sprint(os.TempDir(), "/", i))
		}
		return nil
	},
}

func act(name string, args []string) {
	must(acts[name](args))
	os.Exit(0)
}

func again(args ...string) *exec.Cmd {
	return exec.Command(os.Args[0], append([]string{"act"}, args...)...)
}

func show(path string) error {
	text, err := os.ReadFile(os.ExpandEnv(path))
	fmt.Printf("%s", text)
	return err
}

func number(text string) int {
	n, err := strconv.Atoi(text)
	must(err)
	return n
}
