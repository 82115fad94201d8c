// Command gateway is the pack server/gateway. It serves boards on serial lines,
// in the messages of the socket.
package main

import (
	"context"
	"errors"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.bug.st/serial"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/sdk/channel"
)

const (
	defaultSpeed = 115200
	// reopenPause is how often a device that has gone is looked for.
	reopenPause = 200 * time.Millisecond
)

func main() { channel.Main(serve) }

type device struct {
	name   string
	speed  int
	runner run.Runner
}

func serve(ctx context.Context, host *channel.Host) error {
	ports := map[*device]serial.Port{}
	for setting := range strings.SplitSeq(host.Settings[run.GatewayChannel], ",") {
		d, port, err := start(ctx, host.Runner, setting)
		if err != nil {
			problem := run.AsProblem(err, "")
			problem.Message = "--gateway " + setting + ": " + problem.Message
			return problem
		}
		ports[d] = port
	}
	host.Ready()
	var serving sync.WaitGroup
	for d, port := range ports {
		serving.Go(func() { d.keep(ctx, port) })
	}
	serving.Wait()
	return nil
}

// start opens DEVICE or DEVICE@SPEED.
func start(ctx context.Context, runner run.Runner, setting string) (*device, serial.Port, error) {
	name, speed, given := strings.Cut(setting, "@")
	d := &device{name: name, speed: defaultSpeed, runner: newSmallRunner(runner)}
	var err error
	if given {
		if d.speed, err = strconv.Atoi(speed); err != nil || d.speed <= 0 {
			return nil, nil, run.Problemf("", "%q is not a speed", speed).Hintf("write it like %s@9600", name)
		}
	}
	if _, err := runner.Identify(ctx, d.caller()); err != nil {
		return nil, nil, err
	}
	port, err := d.open()
	if err != nil {
		return nil, nil, run.Problemf("", "cannot open it as a serial line: %v", err).
			Hintf("give the whole path of a device that this user may open and nothing else has open, such as /dev/ttyUSB0")
	}
	return d, port, nil
}

func (d *device) caller() run.Credential {
	return run.Credential{Channel: run.GatewayChannel, CommonName: d.name}
}

func (d *device) open() (serial.Port, error) {
	return serial.Open(d.name, &serial.Mode{BaudRate: d.speed})
}

// keep opens the device again whenever it has gone, as a USB line does when its board resets.
func (d *device) keep(ctx context.Context, port serial.Port) {
	for err := error(nil); ; port, err = d.open() {
		if err == nil {
			d.converse(ctx, port)
			port.Close()
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(reopenPause):
		}
	}
}

// converse holds one conversation from each reset to the next.
func (d *device) converse(ctx context.Context, port io.ReadWriter) {
	line := newLine(port)
	for {
		// The first is unasked: a board cannot see that a gateway has died, and would wait for ever.
		line.announceReset()
		conversation := messages.Conversation{Runner: d.runner, Caller: d.caller(), Link: line}
		conversation.Serve(ctx)
		if ctx.Err() != nil || !errors.Is(line.ended, errReset) {
			return
		}
	}
}
