//go:build linux && (amd64 || arm64)

package box

import (
	"strings"

	"github.com/ael-lang/ael/core/box/wire"
	"github.com/ael-lang/ael/schemas/run"
)

const (
	getNamespaces = "allow user namespaces: on Ubuntu, sysctl kernel.apparmor_restrict_unprivileged_userns=0; " +
		"in Docker, --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined"
	getControlGroups = "run ael in a control group of its own: systemd-run --user --scope -p Delegate=yes ael …, " +
		"or a service with Delegate=yes; in a container, make /sys/fs/cgroup writable"
	getLandlock = "use Linux 5.13 or later with landlock in its lsm= list, and a container runtime that allows Landlock and seccomp"
)

// refusal says what cannot be enforced here, and the ways to get it.
func refusal(missing *lack, policy *Policy) *run.Problem {
	switch {
	case missing.what == wire.LacksControlGroups:
		asked := Policy{Limits: policy.Limits}
		asked.Limits.Temp = 0
		names := strings.Join(asked.limitNames(), " and ")
		return run.Problemf(run.Unavailable, "this host cannot enforce the limit on %s: %s", names, missing.detail).
			Hintf("%s; or remove the limit", getControlGroups)
	case missing.what == wire.LacksNamespaces && policy.Limits.Temp > 0:
		return run.Problemf(run.Unavailable, "this host cannot enforce the limit on temp, which needs namespaces: %s", missing.detail).
			Hintf("%s; or remove the limit", getNamespaces)
	case missing.what == wire.LacksNamespaces:
		return run.Problemf(run.Unavailable, "this host cannot grant the network by host and port, which needs namespaces: %s", missing.detail).
			Hintf(`%s; or declare network: "any"; or, %s`, getNamespaces, lastWay)
	}
	return run.Problemf(run.Unavailable, "this host cannot confine a program: %s", missing.detail).Hintf("%s; or, %s", getLandlock, lastWay)
}
