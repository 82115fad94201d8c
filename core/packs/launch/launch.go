// Package launch starts a pack of any kind, and only if its bytes are the verified ones.
//
// A pack gets none of ael's environment or standard input. It ends when ael
// does, and Ctrl-C at the terminal does not reach it.
package launch

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/scratch"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/sdk"
)

// Patience is how long a pack may take to start, or to answer a question.
const Patience = 20 * time.Second

// closeGrace is how long a pack may take to end once it is asked to.
const closeGrace = 2 * time.Second

// Options say what a pack is given.
type Options struct {
	// Box, if set, confines the pack. Its socket's folder is granted besides.
	Box *box.Policy
	// Env is the whole environment, but for go-plugin's own variables.
	Env []string
	// Stderr gets what the pack logs.
	Stderr io.Writer
	// ExtraFiles become descriptors 3 and up of a pack that is not in a box.
	ExtraFiles []*os.File
	// Stdin, Reply and Unreached are those of [box.Command], for a pack that is in one.
	Stdin     io.Reader
	Reply     io.Writer
	Unreached func(error)
}

// A Pack is a running pack. The caller closes it.
type Pack struct {
	sdk.Link
	name    string
	client  *plugin.Client
	process *process
}

// Start verifies a pack, starts it and connects to it. The context bounds only the start.
func Start(ctx context.Context, installed *packs.Installed, options Options) (*Pack, error) {
	program, err := openVerified(installed)
	if err != nil {
		return nil, err
	}
	process := newProcess(installed.Name, program, options)
	folder, remove, err := scratch.Make(ShortTempFolder())
	if err != nil {
		program.close()
		return nil, run.Problemf(run.Unavailable, "the pack %s cannot be started: %v", installed.Name, err).Hintf("set TMPDIR to a folder that can be written")
	}
	process.removeFolder = sync.OnceFunc(remove)
	go sweepOnce()
	config := sdk.ClientConfig()
	config.StartTimeout = Patience
	config.Stderr, config.SyncStderr, config.SyncStdout = process.log, process.log, process.log
	config.UnixSocketConfig = &plugin.UnixSocketConfig{TempDir: folder}
	config.RunnerFunc = func(_ hclog.Logger, command *exec.Cmd, socketFolder string) (runner.Runner, error) {
		process.env, process.socketFolder = append(command.Env, options.Env...), socketFolder
		return process, nil
	}
	pack := &Pack{name: installed.Name, client: plugin.NewClient(config), process: process}

	starting, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	defer context.AfterFunc(starting, process.kill)()
	if pack.Link, err = sdk.Connect(pack.client); err != nil {
		pack.Kill()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, pack.notStarted(err, starting.Err() != nil)
	}
	return pack, nil
}

func (p *Pack) notStarted(cause error, late bool) error {
	if p.process.startErr != nil {
		problem := run.AsProblem(p.process.startErr, run.Unavailable)
		problem.Outcome, problem.Message = run.Unavailable, fmt.Sprintf("the pack %s cannot be started: %s", p.name, problem.Message)
		return problem
	}
	if late {
		return p.Fault("did not answer within %s", Patience)
	}
	// go-plugin's first line is "its own version|the pack's protocol|...".
	if fields := strings.Split(p.process.greeting.String(), "|"); len(fields) >= 4 && fields[1] != fmt.Sprint(sdk.Protocol) {
		return run.Problemf(run.Unavailable, "the pack %s speaks protocol %.20s, and this ael speaks protocol %d", p.name, fields[1], sdk.Protocol).
			Hintf("use a release of the pack that was made for this ael: ael pack update %s", p.name)
	}
	if p.process.greeting.String() == "" {
		return p.Fault("ended before it answered")
	}
	reason, _, _ := strings.Cut(cause.Error(), "\n")
	return p.Fault("does not speak the pack protocol: %.200s", reason)
}

// Fault describes a pack that misbehaved, with the start of what it logged.
// It is complete once the pack is closed.
func (p *Pack) Fault(format string, args ...any) *run.Problem {
	problem := run.Problemf(run.Unavailable, "the pack %s %s", p.name, fmt.Sprintf(format, args...))
	problem.Trace = p.process.logged.String()
	return problem.Hintf("this is a fault in the pack: tell its author, or try another release with: ael pack update %s", p.name)
}

// Done is closed when the pack's process has ended.
func (p *Pack) Done() <-chan struct{} { return p.process.done }

// Close asks the pack to end, forces it if it does not, and waits.
func (p *Pack) Close() {
	force := time.AfterFunc(closeGrace, p.process.kill)
	defer force.Stop()
	p.client.Kill()
	p.process.kill()
	p.process.release()
}

// Kill ends the pack at once, and waits.
func (p *Pack) Kill() {
	p.process.kill()
	p.Close()
}

// sweepOnce clears up after killed processes. It is here since every server starts a pack, and no call with a plan does.
var sweepOnce = sync.OnceFunc(func() {
	for _, folder := range slices.Compact([]string{os.TempDir(), ShortTempFolder()}) {
		scratch.Sweep(folder)
	}
})

// ShortTempFolder leaves room for go-plugin's names in a socket's path, which
// has at most 104 bytes.
func ShortTempFolder() string {
	const room = 104 - scratch.NameLength - len("//plugin-dir4294967295/plugin4294967295\x00")
	for _, folder := range []string{os.TempDir(), "/tmp", os.Getenv("XDG_RUNTIME_DIR"), "/dev/shm"} {
		resolved, err := filepath.EvalSymlinks(folder)
		if err == nil && filepath.IsAbs(resolved) && len(resolved) <= room {
			return resolved
		}
	}
	return os.TempDir()
}
