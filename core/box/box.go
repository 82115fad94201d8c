// Package box starts one program and reports how it ended.
//
// A [Policy] says what programs may do, and a box holds them to it. If this
// host cannot enforce a part of it, nothing starts. When a run returns, the
// program and all its children are gone.
//
// This package knows nothing of runtimes, types or packs.
package box

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ael-lang/ael/schemas/run"
)

// A Policy is what every run in a box may do, beyond reading the system's
// programs and libraries and using a private temporary folder. Its paths are
// absolute, and each names a file, or a folder with all that is below it.
type Policy struct {
	run.Permissions
	// Exact are more paths to read, and ExactWrite to write, that callers chose.
	// They hold no symbolic links, and one that has gained a link is refused.
	// Whoever sets them has made sure that they may lie inside a private folder.
	Exact, ExactWrite []string
	// Visible folders can be listed, but what is not granted in them is denied.
	// Whatever else is not granted may be hidden.
	Visible []string
	// Project is visible too, and is denied even where it lies among the system's files.
	Project string
	// Reachable folders can be entered, and no more.
	Reachable []string
	// Private paths can be neither read nor changed, and Frozen ones cannot be
	// changed, replaced or made. A grant that would allow it is narrowed or refused.
	Private, Frozen []string
	// Writable are the folders that programs in any box may write to. A grant
	// that leaves one of them by a link is refused.
	Writable []string
	// Limits are enforced here for memory, CPU, processes and temp, over the whole tree.
	Limits run.Limits
	// Trusted runs programs unconfined if this host cannot enforce the permissions.
	Trusted bool
	// Isolate wants user, mount, process and network namespaces, whoever the caller is, and whatever is trusted.
	Isolate bool
}

// enforced is what holds in a box that was opened for the policy.
func (p *Policy) enforced() []string {
	if p.Unconfined {
		return append([]string{"unconfined"}, p.limitNames()...)
	}
	words := []string{"files"}
	if !p.AnyNetwork {
		words = append(words, "network")
	}
	if p.NoSpawn {
		words = append(words, "spawn")
	}
	return append(words, p.limitNames()...)
}

func (p *Policy) limitNames() (names []string) {
	for i, value := range []int64{int64(p.Limits.Memory), int64(p.Limits.CPU), int64(p.Limits.Processes), int64(p.Limits.Temp)} {
		if value > 0 {
			names = append(names, []string{"memory", "cpu", "processes", "temp"}[i])
		}
	}
	return names
}

// A Command is one program to run.
type Command struct {
	// Path is executed as it is, with Args after it.
	Path string
	Args []string
	// File, if set, is executed in place of Path, so that what was verified is what runs.
	File *os.File
	// Env is the whole environment. HOME and TMPDIR are added unless it sets them.
	Env []string
	Dir string

	// Stdin may be nil, and may block: the end of the run does not wait for it.
	Stdin io.Reader
	// An error from a writer ends the run at once, as [Exit.Stopped].
	Stdout, Stderr io.Writer
	// Reply, if set, gets what the program writes to descriptor 3.
	Reply io.Writer
	// Unreached, if set, is told why a granted destination could not be connected to, before the program finds its connection reset.
	Unreached func(error)
	// Keep names a file in the temporary folder to be returned as [Exit.Kept].
	Keep string

	// Window, if set, runs the program on a pseudo-terminal of that size.
	// Stdin is then typed at it, and all that it shows goes to Stdout.
	Window *run.Window
	Resize <-chan run.Window

	// Forks offers the program to stay in the box as a template: see package inside.
	Forks bool

	// Grace is the time between asking the program to stop and forcing it.
	Grace time.Duration
}

// An Exit says how a program that started came to an end.
type Exit struct {
	// Code is the exit status, when Signal is empty.
	Code int
	// Signal is the name of the signal that ended it, such as "SIGKILL".
	Signal string
	// Stopped is set when the context or a writer ended the run before the program did.
	Stopped bool
	// Limit is "memory", "cpu", "processes" or "temp", if the kernel counted it as reached.
	Limit string
	// CPU and PeakMemory are zero where they are not known.
	CPU        time.Duration
	PeakMemory int64
	// Kept is the regular file that Keep named, if the program made it. The caller closes it.
	Kept *os.File
	// Refused are the destinations that it tried and was not granted: "host:port", or a name alone.
	Refused []string
}

// Why a [Process] gave no answer. It has ended by then.
var (
	// ErrStale is for one that never read the request, so another may be given it.
	ErrStale = errors.New("the process was no longer waiting for a request")
	// ErrOutOfTurn is for one that answered before it had read its first request.
	ErrOutOfTurn = errors.New("the process answered before it had read the request")
)

// environment adds the private folders to a command's variables.
func environment(listed []string, temp, home string) []string {
	env := slices.Clip(listed)
	for _, variable := range [][2]string{{"HOME=", home}, {"TMPDIR=", temp}} {
		if !slices.ContainsFunc(listed, func(each string) bool { return strings.HasPrefix(each, variable[0]) }) {
			env = append(env, variable[0]+variable[1])
		}
	}
	return env
}
