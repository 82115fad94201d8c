//go:build linux && (amd64 || arm64)

package inside

import (
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box/wire"
)

// What the filter does with a system call.
const (
	allow  = unix.SECCOMP_RET_ALLOW
	deny   = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	absent = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	ask    = unix.SECCOMP_RET_USER_NOTIF
)

// A test holds if an argument's low 32 bits, masked, have the value.
type test struct{ argument, mask, value uint32 }

func is(argument, value uint32) test { return test{argument, ^uint32(0), value} }
func has(argument, bits uint32) test { return test{argument, bits, bits} }

// A filter decides by the first of its rules that matches, and allows the rest.
type filter struct {
	program []bpf.Instruction
	asks    bool
}

// Where things are in the kernel's struct seccomp_data.
const numberOffset, architectureOffset, argumentsOffset = 0, 4, 16

func newFilter() *filter {
	const x32Bit = 0x40000000
	// A call by another architecture's numbers would match no rule.
	return &filter{program: []bpf.Instruction{
		bpf.LoadAbsolute{Off: architectureOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: architecture, SkipTrue: 2},
		bpf.LoadAbsolute{Off: numberOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpLessThan, Val: x32Bit, SkipTrue: 1},
		bpf.RetConstant{Val: absent},
	}}
}

func (f *filter) each(action uint32, calls ...uint32) {
	for _, call := range calls {
		f.rule(action, call)
	}
}

// rule expects the call's number in the accumulator, and leaves it there.
func (f *filter) rule(action, call uint32, tests ...test) {
	f.asks = f.asks || action == ask
	var body []bpf.Instruction
	for i, t := range tests {
		body = append(body,
			bpf.LoadAbsolute{Off: argumentsOffset + 8*t.argument, Size: 4},
			bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: t.mask},
			bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: t.value, SkipTrue: uint8(3*(len(tests)-1-i) + 1)})
	}
	if body = append(body, bpf.RetConstant{Val: action}); len(tests) > 0 {
		body = append(body, bpf.LoadAbsolute{Off: numberOffset, Size: 4})
	}
	f.program = append(append(f.program, bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: call, SkipTrue: uint8(len(body))}), body...)
}

func (f *filter) assemble() ([]bpf.RawInstruction, error) {
	return bpf.Assemble(append(f.program, bpf.RetConstant{Val: allow}))
}

func (f *filter) install(abi int) (listener int, err error) {
	program, err := f.assemble()
	if err != nil {
		return 0, err
	}
	// Without SPEC_ALLOW, some kernels slow every filtered program with a mitigation meant for browsers.
	flags := uintptr(unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW)
	if f.asks {
		flags |= unix.SECCOMP_FILTER_FLAG_NEW_LISTENER
	}
	// The guard makes some calls itself, so a signal must not have one start again once it is taken up.
	if f.asks && abi >= abiRefer { // Both came with Linux 5.19.
		flags |= unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	}
	whole := unix.SockFprog{Len: uint16(len(program)), Filter: (*unix.SockFilter)(unsafe.Pointer(&program[0]))}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&whole)))
	if errno != 0 {
		return 0, lack{failed("use seccomp", errno), wire.LacksSeccomp}
	}
	return int(fd), nil
}

func haveSeccomp() error {
	action := uint32(ask)
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_GET_ACTION_AVAIL, 0, uintptr(unsafe.Pointer(&action))); errno != 0 {
		return errno
	}
	return nil
}
