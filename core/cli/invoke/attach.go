package invoke

import (
	"bytes"
	"context"
	"os"

	"golang.org/x/term"

	"github.com/ael-lang/ael/schemas/run"
)

// An attachment joins this terminal to a run, keys and size included. Ctrl-C
// then goes to the program.
type attachment struct {
	controls chan run.Control
	saved    *term.State
}

// join takes the keyboard at once, or after the question of a call that asks for approval.
func (a *attachment) join(request *run.Request, live run.Live, confirm bool) run.Live {
	request.Window, a.controls = windowSize(), make(chan run.Control)
	joined := run.Live{Controls: a.controls, Events: func(event run.Event) {
		if event.Kind == run.EventStdout {
			_, _ = os.Stdout.Write(event.Data)
		}
	}}
	if !confirm {
		a.takeKeyboard()
	} else if live.Approve != nil {
		joined.Approve = func(ctx context.Context, question string) bool {
			approved := live.Approve(ctx, question)
			if approved {
				a.takeKeyboard()
			}
			return approved
		}
	}
	return joined
}

func (a *attachment) takeKeyboard() {
	a.saved, _ = term.MakeRaw(int(os.Stdin.Fd())) // Keys from a pipe need no mode.
	keys, resized := make(chan []byte), make(chan os.Signal, 1)
	notifyResize(resized)
	go readKeys(keys)
	go func() {
		defer close(a.controls)
		for {
			select {
			case <-resized:
				a.controls <- run.Control{Resize: windowSize()}
			case typed, open := <-keys:
				if !open {
					return
				}
				a.controls <- run.Control{Keys: typed}
			}
		}
	}()
}

// leave puts the terminal back as it was.
func (a *attachment) leave() {
	if a.saved != nil {
		_ = term.Restore(int(os.Stdin.Fd()), a.saved)
	}
}

func readKeys(keys chan<- []byte) {
	defer close(keys)
	buffer := make([]byte, 4096)
	for {
		n, err := os.Stdin.Read(buffer)
		if n > 0 {
			keys <- bytes.Clone(buffer[:n])
		}
		if err != nil {
			return
		}
	}
}

func windowSize() *run.Window {
	columns, rows, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || columns == 0 || rows == 0 {
		return &run.Window{Rows: 24, Columns: 80}
	}
	return &run.Window{Rows: rows, Columns: columns}
}
