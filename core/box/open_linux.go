//go:build linux && (amd64 || arm64)

package box

import (
	"cmp"
	"errors"
	"os"
	"path"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box/wire"
	"github.com/ael-lang/ael/core/scratch"
	"github.com/ael-lang/ael/schemas/run"
)

// A Box runs programs one at a time under one policy. Nothing passes from one run to the next.
type Box struct {
	*helper
	policy Policy
	setup  wire.Setup
	ready  wire.Ready
	stamps []stamp
	broken bool

	// mutex keeps a request to stop from reaching any run but its own.
	mutex   sync.Mutex
	current *running
}

// leastMemory is what the kernel needs to start a process at all.
const leastMemory = 64 << 10

// lingering is how long a closed box's empty namespaces stay, unless ael ends first.
const lingering = 2 * time.Millisecond

// A lack is something that this host does not have.
type lack struct {
	what   wire.Lack
	detail string
}

func (l *lack) Error() string { return l.detail }

// noNamespaces remembers why this host gives none, so that they are tried only once.
var noNamespaces atomic.Pointer[lack]

// Open prepares a box, or refuses as unavailable what this host cannot enforce.
func Open(policy Policy) (*Box, error) {
	if memory := policy.Limits.Memory; memory > 0 && memory < leastMemory {
		return nil, run.Problemf(run.Unavailable, "no program can start under a memory limit of %s", memory).Hintf(`give the limit a unit, as in "64MiB"`)
	}
	b, err := openStrongest(policy)
	missing, lacking := errors.AsType[*lack](err)
	if !lacking {
		return b, err
	}
	if policy.Isolate && missing.what != wire.LacksControlGroups {
		return nil, notIsolated(missing.detail)
	}
	forLimits := missing.what == wire.LacksControlGroups || missing.what == wire.LacksNamespaces && policy.Limits.Temp > 0
	if policy.Trusted && !policy.Unconfined && !forLimits {
		policy.Unconfined = true
		return Open(policy)
	}
	return nil, refusal(missing, &policy)
}

// openStrongest does without namespaces if the host has none and the policy needs none.
func openStrongest(policy Policy) (*Box, error) {
	if policy.Isolate {
		return openWith(policy, true)
	}
	if policy.Unconfined && policy.Limits.Temp == 0 {
		return openWith(policy, false)
	}
	missing := noNamespaces.Load()
	if missing == nil {
		b, err := openWith(policy, true)
		if missing, _ = errors.AsType[*lack](err); missing == nil || missing.what != wire.LacksNamespaces {
			return b, err
		}
		noNamespaces.Store(missing)
	}
	if policy.Limits.Temp > 0 || len(policy.Network) > 0 {
		return nil, missing
	}
	return openWith(policy, false)
}

func openWith(policy Policy, namespaces bool) (_ *Box, err error) {
	b := &Box{policy: policy, setup: wire.Setup{
		Name: scratch.NewName(), Namespaces: namespaces, Confined: !policy.Unconfined,
		AnyNetwork: policy.AnyNetwork, NoSpawn: policy.NoSpawn,
	}}
	if b.setup.Limits, err = limitsFor(policy.Limits); err != nil {
		return nil, &lack{wire.LacksControlGroups, err.Error()}
	}
	// The paths are worked out while the helper starts.
	described := make(chan error, 1)
	go func() { described <- b.describe() }()
	b.helper, err = takeHelper(namespaces, !policy.Unconfined, policy.Isolate)
	if err = cmp.Or(<-described, err); err == nil {
		err = b.prepare()
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Box) describe() (err error) {
	if !b.setup.Namespaces || !b.setup.Confined {
		b.setup.HostTemp, _ = resolver{}.resolve(hostTemp())
	}
	if !b.setup.Confined {
		return nil
	}
	if b.setup.Network, err = destinations(b.policy.Network); err != nil {
		return err
	}
	l, err := layOut(&b.policy, b.setup.Namespaces)
	if err != nil {
		return err
	}
	if b.stamps, b.setup.Rules = l.stamps, l.grants; b.setup.Namespaces {
		b.setup.Mounts, b.setup.Links = l.mounts()
	}
	return nil
}

func hostTemp() string {
	if dir := os.TempDir(); path.IsAbs(dir) {
		return dir
	}
	return "/tmp"
}

func (b *Box) prepare() error {
	err := b.conn.Send(&b.setup)
	var message wire.Message
	if err == nil {
		message, _, err = b.conn.Receive()
	}
	if err != nil {
		return run.Problemf(run.Unavailable, "the sandbox's helper ended while it was starting: %v", err).Hintf("see ael doctor")
	}
	switch b.ready = *message.(*wire.Ready); {
	case b.ready.Lacks != wire.LacksNothing:
		return &lack{b.ready.Lacks, b.ready.Failure}
	case b.ready.Failure != "":
		return run.Problemf(run.Unavailable, "the sandbox could not be set up: %s", b.ready.Failure).Hintf("see ael doctor")
	}
	return nil
}

// Temp is the private temporary folder, as programs see it.
func (b *Box) Temp() string { return b.ready.Temp }

// Home is the private home folder, as programs see it.
func (b *Box) Home() string { return b.ready.Home }

// Enforced names the permissions and limits that hold.
func (b *Box) Enforced() []string { return b.policy.enforced() }

// Isolated reports whether programs get their own mounts and processes, and network unless they may use any.
func (b *Box) Isolated() bool { return b.setup.Namespaces && b.setup.Confined }

// Usable reports whether the box is alive, and its grants still lead to the same
// files. Between runs, a helper has nothing to say but that it is gone.
func (b *Box) Usable() bool {
	return b.holds(unix.POLLIN)
}

// Current is Usable for a box whose [Process] may have something to say.
func (b *Box) Current() bool { return b.holds(unix.POLLRDHUP) }

func (b *Box) holds(signOfDeath int16) bool {
	return !b.broken && !b.shows(signOfDeath) && !slices.ContainsFunc(b.stamps, func(s stamp) bool { return !s.holds() })
}

// Close ends the box. It must not be running anything.
func (b *Box) Close() {
	if b.helper == nil {
		return
	}
	limits := b.setup.Limits
	groups := slices.DeleteFunc([]string{limits.MemoryGroup, limits.CPUGroup, limits.ProcessesGroup}, func(group string) bool { return group == "" })
	helper := b.helper
	b.helper, b.broken = nil, true
	helper.stock.discard()
	if len(groups) > 0 {
		helper.awaitCleanUp()
	}
	if b.Isolated() {
		// The kernel takes a while over its namespaces, and would do so while the caller is answered.
		time.AfterFunc(lingering, helper.end)
	} else {
		helper.end()
	}
	// The helper removes these itself, unless it was killed.
	for _, group := range groups {
		removeGroup(path.Join(group, b.setup.Name))
	}
	if b.setup.HostTemp != "" {
		_ = os.RemoveAll(path.Join(b.setup.HostTemp, b.setup.Name))
	}
}
