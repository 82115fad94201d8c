//go:build linux && (amd64 || arm64)

package inside

import (
	"errors"
	"slices"
	"strconv"
	"unsafe"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box/wire"
)

// templateDescriptor is where a program that may stay as a template finds its socket.
const templateDescriptor = 4

// A template is a program that stays in the box and forks the process of each run.
//
// For each run it is sent a seccomp program, with these descriptors: a Landlock
// ruleset, a socket, and the run's streams. It forks twice, so that the run is
// the helper's child. The run takes on both rules, which keep it from the
// template, writes its pid to the socket, and goes on once it is sent a byte.
//
// A program that closes the sockets instead is the run itself, like any other.
type template struct {
	pid, socket, ruleset int
	filter               []byte
	start                *wire.Start
}

// mayFork is false where a run could reach its template, and where the template would count against its limits.
func (r *run) mayFork() bool {
	return r.Forks && r.isInit() && r.startsDirectly() && r.abi >= abiScopes &&
		r.Limits.Memory == 0 && r.Limits.CPU == 0 && r.Limits.Processes == 0
}

func (t *template) serves(start *wire.Start) bool {
	return start.Forks && start.Path == t.start.Path && start.Dir == t.start.Dir && start.Reply == t.start.Reply &&
		slices.Equal(start.Args, t.start.Args) && slices.Equal(start.Env, t.start.Env)
}

// startFromTemplate starts the template first, if there is none.
func (r *run) startFromTemplate(streams []int) (err error) {
	if r.template == nil {
		err = r.startTemplate(streams)
	} else {
		err = r.follow(r.template.pid)
	}
	if err != nil {
		return err
	}
	pair, err := messagePair()
	if err != nil {
		return err
	}
	defer unix.Close(pair[1])
	r.birth, r.held = pair[0], append(r.held, pair[0])
	rights := unix.UnixRights(append([]int{r.template.ruleset, pair[1]}, streams...)...)
	// A program that is not listening has declined, or has ended, and watch sees either.
	_ = unix.Sendmsg(r.template.socket, r.template.filter, rights, nil, unix.MSG_NOSIGNAL|unix.MSG_DONTWAIT)
	return nil
}

func (r *run) startTemplate(streams []int) error {
	pair, err := messagePair()
	if err != nil {
		return err
	}
	defer unix.Close(pair[1])
	r.template = &template{socket: pair[0], ruleset: closed, start: r.Start}
	descriptors := append(slices.Clone(streams), closed)[:templateDescriptor]
	if err := r.startDirectly(append(descriptors, pair[1])); err != nil {
		return err
	}
	r.template.pid = r.pid
	return errors.Join(r.template.makeRuleset(), r.template.makeFilter())
}

func messagePair() ([2]int, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	return pair, failed("make a socket", err)
}

// makeRuleset denies no file. Being in a domain of its own is what keeps a run
// from signalling or tracing the template, and from its folder in /proc.
func (t *template) makeRuleset() (err error) {
	// Every ruleset forbids moving files between folders, unless it has a rule for that.
	handled := landlock.RulesetAttr{HandledAccessFS: landlock.AccessFSRefer, Scoped: landlock.ScopeSignal | landlock.ScopeAbstractUnixSocket}
	ruleset, err := landlock.LandlockCreateRuleset(&handled, 0)
	if err != nil {
		return failed("use Landlock", err)
	}
	t.ruleset = ruleset
	root, err := unix.Open("/", unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return failed("open the root", err)
	}
	defer unix.Close(root)
	everywhere := landlock.PathBeneathAttr{AllowedAccess: handled.HandledAccessFS, ParentFd: root}
	return failed("use Landlock", landlock.LandlockAddPathBeneathRule(ruleset, &everywhere, 0))
}

// makeFilter keeps a run from changing the limits and priorities that the next would inherit.
func (t *template) makeFilter() error {
	f := newFilter()
	protect(f, t.pid)
	program, err := f.assemble()
	if err == nil {
		t.filter = unsafe.Slice((*byte)(unsafe.Pointer(&program[0])), len(program)*unix.SizeofSockFilter)
	}
	return err
}

// welcome makes the process that was forked the run's program.
func (r *run) welcome() error {
	birth := r.birth
	r.birth = closed
	var digits [16]byte
	size, _ := unix.Read(birth, digits[:])
	pid, err := strconv.Atoi(string(digits[:max(size, 0)]))
	if err != nil || r.exited || r.template == nil {
		r.forgetTemplate()
		return nil //nolint:nilerr // The program has declined.
	}
	if err := r.follow(pid); err != nil {
		return err
	}
	_ = unix.Send(birth, digits[:1], unix.MSG_NOSIGNAL) // If it has ended, watch sees that.
	return nil
}

// sparesTemplate holds if the run ended by itself and left no process. Otherwise
// the template is killed with the rest, which is the one way that nothing outruns.
func (r *run) sparesTemplate() (spared bool) {
	if r.template == nil || r.pid == r.template.pid || !r.exited || r.end.Stopped || r.checkLimits() {
		return false
	}
	// Orphans become the first thread's children, and the template is this thread's.
	r.outside(func() {
		_, err := unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL|unix.WNOTHREAD, nil)
		spared = errors.Is(err, unix.ECHILD)
	})
	return spared
}

func (b *box) forgetTemplate() {
	if b.template != nil {
		wire.CloseAll([]int{b.template.socket, b.template.ruleset})
		b.template = nil
	}
}
