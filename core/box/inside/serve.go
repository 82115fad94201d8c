//go:build linux && (amd64 || arm64)

package inside

import (
	"cmp"
	"errors"
	"os"
	"os/signal"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box/wire"
)

const core = wire.Conn(wire.Socket)

type box struct {
	*wire.Setup
	scratch scratch
	groups  groups
	network network
	// template, if set, is the one process that outlasts a run.
	template *template
	// abi is the version of Landlock.
	abi int
	// errands are run by the first thread, which is never confined.
	errands chan func()
}

// A lack is a failure that comes down to something this host does not have.
type lack struct {
	error
	what wire.Lack
}

func (l lack) Unwrap() error { return l.error }

// failed names the step that failed. It is nil if err is.
func failed(step string, err error) error { return os.NewSyscallError(step, err) }

// Serve is the whole life of a helper. It must be called on the first thread, locked.
func Serve() error {
	// Whatever ael itself inherited must not reach a program.
	if err := unix.CloseRange(wire.Socket, ^uint(0), unix.CLOSE_RANGE_CLOEXEC); err != nil {
		for _, fd := range numberedEntries("/proc/self/fd") {
			if fd >= wire.Socket {
				unix.CloseOnExec(fd)
			}
		}
	}
	message, _, err := core.Receive()
	if err != nil {
		return err
	}
	b := &box{Setup: message.(*wire.Setup), errands: make(chan func())}
	if b.Launcher {
		return b.becomeProgram()
	}
	defer unix.Close(wire.Socket) // It tells the core that nothing is left, sooner than the exit would.
	defer b.scratch.remove()
	defer b.groups.remove()
	if err := b.prepare(); err != nil {
		return refuse(err)
	}
	// The files are prepared here, while the other thread sees to the network and the filter.
	files := make(chan preparedFiles, 1)
	go func() {
		runtime.LockOSThread() // For good: the thread ends with the goroutine.
		defer close(b.errands)
		err = b.work(files)
	}()
	files <- b.prepareFilesAndRules()
	for errand := range b.errands {
		errand()
	}
	return err
}

func refuse(err error) error {
	why, _ := errors.AsType[lack](err)
	return core.Send(&wire.Ready{Failure: err.Error(), Lacks: why.what})
}

func (b *box) prepare() error {
	if !b.isInit() {
		// A service manager signals all that ael started. This one must stay to clean up.
		signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGTERM)
	}
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return failed("adopt orphans", err)
	}
	if b.Confined {
		if err := b.findFacilities(); err != nil {
			return err
		}
	}
	if b.ownNetwork() {
		// The box's own /proc will be read-only.
		b.network.settings, _ = unix.Open("/proc/sys", unix.O_PATH|unix.O_CLOEXEC, 0)
	}
	// No program may trace this process or read its memory.
	return failed("shield the helper", unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
}

// preparedFiles has the Landlock ruleset for a starting thread that confines itself.
type preparedFiles struct {
	ruleset int
	err     error
}

func (b *box) prepareFilesAndRules() (files preparedFiles) {
	if err := b.groups.create(b.Name, b.Limits, b.startsDirectly()); err != nil {
		return preparedFiles{err: lack{err, wire.LacksControlGroups}}
	}
	if files.err = b.prepareFiles(); files.err == nil && b.Confined && b.startsDirectly() {
		files.ruleset, files.err = b.makeRuleset()
	}
	return files
}

func (b *box) isInit() bool     { return b.Confined && b.Namespaces }
func (b *box) ownNetwork() bool { return b.isInit() && !b.AnyNetwork }

// startsDirectly is false where a launcher is needed: a thread that may not
// spawn could start nothing, one that waits for the guard at each deletion would
// clean up slowly, and only pid 1 is safe from its programs' signals.
func (b *box) startsDirectly() bool {
	return !b.Confined || b.Namespaces && !b.NoSpawn && b.Limits.Temp == 0
}

// work starts and watches every program.
func (b *box) work(files <-chan preparedFiles) error {
	defer b.groups.leave()
	wire.SetTimerSlack(wire.UsualTimerSlack)
	if err := b.prepareStarter(files); err != nil {
		return refuse(err)
	}
	if err := core.Send(&wire.Ready{Temp: b.scratch.temp(), Home: b.scratch.home()}); err != nil {
		return err
	}
	for {
		await([]unix.PollFd{readable(wire.Socket)}, forever)
		message, descriptors, err := core.Receive()
		if err != nil {
			return nil //nolint:nilerr // The core has closed the box, or is gone.
		}
		if start, ok := message.(*wire.Start); ok {
			if err := b.run(start, descriptors); err != nil {
				return err
			}
		}
	}
}

func (b *box) prepareStarter(files <-chan preparedFiles) (err error) {
	if b.ownNetwork() {
		err = lackOfNamespaces(b.network.open(b.Network))
	}
	confines := b.Confined && b.startsDirectly()
	if err == nil && confines {
		var listener int
		if listener, err = b.installFilter(); listener > 0 {
			go b.guard(listener)
		}
	}
	prepared := <-files
	if err = cmp.Or(prepared.err, err); err != nil || !b.startsDirectly() {
		return err
	}
	if err := join(b.groups.tasks); err != nil {
		return lack{err, wire.LacksControlGroups}
	}
	if !confines {
		return dropAmbientCapabilities()
	}
	return restrictThread(prepared.ruleset)
}

// outside runs an errand on a thread that is not confined, and waits for it.
func (b *box) outside(errand func()) {
	done := make(chan struct{})
	b.errands <- func() {
		defer close(done)
		errand()
	}
	<-done
}
