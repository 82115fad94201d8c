//go:build linux && (amd64 || arm64)

package inside

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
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
// ruleset, a socket, and the run's streams. Each message on that socket waits for a byte:
//
//  1. The template sends "?", and the box's limits make room for it. The answer is
//     "1" if the run must copy all memory that it shares with the template.
//  2. It forks twice, so that the run is the helper's child. The run takes on both
//     rules, which keep it from the template, and sends its pid, with the filter's
//     listener if it could have one.
//
// A program that closes the sockets instead, or sends its own pid, is the run itself, like any other.
type template struct {
	pid, socket, ruleset int
	filter               []byte
	start                *wire.Start
	// cost is what its start took, once it has asked to fork.
	cost *cost
}

// A cost is what a cold run would have used by the time of the fork.
type cost struct{ memory, cpu int64 }

// mayFork is false where a run could reach its template.
func (r *run) mayFork() bool {
	return r.Forks && r.isInit() && r.startsDirectly() && r.abi >= abiScopes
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
		r.groups.cpu.paused = true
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

// attendBirth answers one message of the template's, or of the process that it forked.
func (r *run) attendBirth() error {
	var text, control [32]byte
	size, controlSize, _, _, _ := unix.Recvmsg(r.birth, text[:], control[:], unix.MSG_CMSG_CLOEXEC)
	listener := closed
	if messages, _ := unix.ParseSocketControlMessage(control[:controlSize]); len(messages) > 0 {
		if attached, _ := unix.ParseUnixRights(&messages[0]); len(attached) > 0 {
			listener, r.held = attached[0], append(r.held, attached...)
		}
	}
	said := string(text[:max(size, 0)])
	pid, _ := strconv.Atoi(said)
	birth, expected := r.birth, r.template != nil && !r.exited
	var err error
	switch {
	case expected && said == "?":
		err = r.makeRoom()
	case expected && r.template.cost != nil && pid > 0 && pid != r.template.pid:
		r.birth, err = closed, r.welcome(pid, listener)
	default:
		r.birth, r.groups.cpu.paused = closed, false
		r.forgetTemplate()
		err = r.groups.allow(0, 0)
	}
	if err == nil {
		_ = unix.Send(birth, []byte(strconv.Itoa(count(r.Limits.Memory > 0))), unix.MSG_NOSIGNAL) // If it has ended, watch sees that.
	}
	return err
}

// makeRoom keeps the template, and the process between the two forks, from counting against the run.
// The template is measured before anything of the program's has run.
func (r *run) makeRoom() error {
	if r.template.cost == nil {
		r.template.cost = &cost{memory: privateMemory(r.template.pid), cpu: r.groups.cpu.thisRun()}
	}
	r.groups.cpu.paused = true
	return r.groups.allow(r.template.cost.memory, 2)
}

// welcome makes the process that was forked the run's program. It begins with the CPU time that a cold one would have used.
func (r *run) welcome(pid, listener int) error {
	r.groups.cpu.before, r.groups.cpu.paused = r.groups.cpu.total()-r.template.cost.cpu, false
	r.end.CPU -= cpuTime(pid)
	if showsStatus(pid) {
		r.lastBreath = listener
	}
	return errors.Join(r.groups.allow(r.template.cost.memory, 1), r.follow(pid))
}

func privateMemory(pid int) (size int64) {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	for line := range strings.Lines(string(status)) {
		if words := strings.Fields(line); len(words) == 3 && (words[0] == "RssAnon:" || words[0] == "VmPTE:") {
			kibibytes, _ := strconv.ParseInt(words[1], 10, 64)
			size += kibibytes << 10
		}
	}
	return size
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
