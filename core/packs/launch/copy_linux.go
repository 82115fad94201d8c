package launch

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// privateCopy makes a sealed file in memory. Unlike a file on disk, it can be
// executed while another thread's fork still holds it open for writing.
func privateCopy(original *os.File) (*verified, error) {
	const flags = unix.MFD_CLOEXEC | unix.MFD_ALLOW_SEALING
	descriptor, err := unix.MemfdCreate("ael-pack", flags|unix.MFD_EXEC)
	if errors.Is(err, unix.EINVAL) { // Before Linux 6.3 all such files can be executed.
		descriptor, err = unix.MemfdCreate("ael-pack", flags)
	}
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	file := os.NewFile(uintptr(descriptor), "ael-pack")
	if err = copyInKernel(descriptor, int(original.Fd())); err == nil {
		_, err = unix.FcntlInt(file.Fd(), unix.F_ADD_SEALS, unix.F_SEAL_SEAL|unix.F_SEAL_WRITE|unix.F_SEAL_GROW|unix.F_SEAL_SHRINK)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return &verified{path: descriptorPath(descriptor), file: file}, nil
}

func copyInKernel(to, from int) error {
	for {
		copied, err := unix.Sendfile(to, from, nil, 1<<30)
		if copied <= 0 && !errors.Is(err, unix.EINTR) {
			return os.NewSyscallError("sendfile", err)
		}
	}
}

func descriptorPath(descriptor int) string { return "/proc/self/fd/" + strconv.Itoa(descriptor) }

func (v *verified) prepare(command *exec.Cmd) {
	command.Path = descriptorPath(3 + len(command.ExtraFiles))
	command.ExtraFiles = append(slices.Clip(command.ExtraFiles), v.file)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

func (v *verified) close() { v.file.Close() }
