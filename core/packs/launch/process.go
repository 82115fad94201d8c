package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/core/box/wire"
)

// A process is go-plugin's runner for a verified program.
type process struct {
	name         string
	program      *verified
	options      Options
	env          []string
	socketFolder string
	removeFolder func()

	stdout, stderr   *io.PipeReader
	greeting, logged *Head
	log              io.Writer

	alive    context.Context
	kill     context.CancelFunc
	running  sync.WaitGroup
	done     chan struct{}
	startErr error
}

func newProcess(name string, program *verified, options Options) *process {
	p := &process{
		name: name, program: program, options: options,
		greeting: &Head{Size: 256}, logged: &Head{Size: 1024}, done: make(chan struct{}),
	}
	p.log = p.logged
	if options.Stderr != nil {
		p.log = io.MultiWriter(p.logged, options.Stderr)
	}
	p.alive, p.kill = context.WithCancel(context.Background())
	return p
}

func (p *process) Start(context.Context) error {
	var stdout, stderr *io.PipeWriter
	p.stdout, stdout = io.Pipe()
	p.stderr, stderr = io.Pipe()
	// go-plugin stops reading at an overlong line, and the writer must not wait for it.
	context.AfterFunc(p.alive, func() { stdout.Close() })
	execute := p.runPlain
	if p.options.Box != nil {
		execute = p.runBoxed
	}
	p.running.Go(func() {
		p.startErr = execute(io.MultiWriter(p.greeting, stdout), stderr)
		stdout.Close()
		stderr.Close()
		close(p.done)
	})
	return nil
}

// runBoxed and runPlain return when the pack has ended, with an error only if it never started.
func (p *process) runBoxed(stdout, stderr io.Writer) error {
	policy := *p.options.Box
	policy.Write = append(slices.Clip(policy.Write), p.socketFolder)
	sandbox, err := box.Open(policy)
	if err != nil {
		return err
	}
	defer sandbox.Close()
	_, err = sandbox.Run(p.alive, box.Command{
		Path: p.program.path, File: p.program.file, Env: p.env, Dir: p.socketFolder, Stdout: stdout, Stderr: stderr,
		Stdin: p.options.Stdin, Reply: p.options.Reply, Unreached: p.options.Unreached,
	})
	if p.alive.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (p *process) runPlain(stdout, stderr io.Writer) error {
	// The signal for a parent's death is sent when the thread that started the child ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer wire.RelaxTimers()()
	command := exec.CommandContext(p.alive, p.program.path)
	command.Args = []string{"ael-pack:" + p.name}
	command.Env, command.ExtraFiles = p.env, p.options.ExtraFiles
	command.Stdout, command.Stderr = stdout, stderr
	command.WaitDelay = time.Second
	p.program.prepare(command)
	if err := command.Start(); err != nil {
		return err
	}
	_ = command.Wait() // What it logged says more than its status does.
	return nil
}

// release waits for the process, and removes what it used.
func (p *process) release() {
	p.running.Wait()
	p.program.close()
	p.removeFolder()
}

func (p *process) Wait(context.Context) error {
	<-p.done
	return nil
}

func (p *process) Kill(context.Context) error {
	p.kill()
	return nil
}

// PluginToHost lets a pack name only a socket of its own, so that ael dials nothing else for it.
func (p *process) PluginToHost(network, address string) (string, string, error) {
	if runtime.GOOS == "windows" { // There go-plugin has only TCP.
		return network, address, nil
	}
	info, err := os.Lstat(address)
	if network != "unix" || filepath.Dir(address) != p.socketFolder || err != nil || info.Mode().Type() != fs.ModeSocket {
		return "", "", fmt.Errorf("%s is not a socket in the pack's own folder", address)
	}
	return network, address, nil
}

func (*process) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

func (*process) Diagnose(context.Context) string { return "" }
func (p *process) Stdout() io.ReadCloser         { return p.stdout }
func (p *process) Stderr() io.ReadCloser         { return p.stderr }
func (p *process) Name() string                  { return p.name }
func (p *process) ID() string                    { return p.name }
