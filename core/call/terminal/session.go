// Package terminal holds a conversation with a program on a pseudo-terminal:
// it waits for a pattern, types a line, and takes the answer without echo,
// prompt or escape codes.
package terminal

import (
	"bytes"
	"context"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/ael-lang/ael/schemas/run"
)

// lookBack bounds how much old output a pattern is tried against again.
const lookBack = 4096

// A Pattern is something to wait for.
type Pattern struct {
	Written  string
	compiled *regexp.Regexp
}

// Expect compiles a pattern that may stand anywhere in the output.
func Expect(pattern string) (*Pattern, error) {
	compiled, err := regexp.Compile("(?m)" + pattern)
	return &Pattern{pattern, compiled}, err
}

// Prompt compiles a pattern that counts only as the last thing shown.
func Prompt(pattern string) (*Pattern, error) {
	compiled, err := regexp.Compile(`(?m)(?:` + pattern + `) *\z`)
	return &Pattern{pattern, compiled}, err
}

// A Session joins a program's terminal to whoever talks to it. The program's
// output is written to it, and its input is read from [Session.Keys].
type Session struct {
	Keys *io.PipeReader
	keys *io.PipeWriter

	mutex sync.Mutex
	shown *transcript
	// sent is the last line typed, until its echo has been dealt with.
	sent *string
	// promptLine is the unfinished line that it was typed after.
	promptLine string
	waiting    *Pattern
	ended      bool
	changed    chan struct{}
}

// NewSession returns a session on which nothing has been shown yet.
func NewSession() *Session {
	s := &Session{shown: newTranscript(), changed: make(chan struct{}, 1)}
	s.Keys, s.keys = io.Pipe()
	return s
}

func (s *Session) Write(data []byte) (int, error) {
	s.update(func() {
		s.shown.write(data)
		s.dropEcho()
	})
	return len(data), nil
}

// End says that the program is gone.
func (s *Session) End() {
	_ = s.Keys.Close()
	s.update(func() { s.ended = true })
}

func (s *Session) update(change func()) {
	s.mutex.Lock()
	change()
	s.mutex.Unlock()
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// dropEcho removes the first line after a send if it is the echo, or the bare
// newline that follows a password. A line editor may redraw its prompt before
// the echo, or scroll it sideways behind a "<".
func (s *Session) dropEcho() {
	first, rest, complete := bytes.Cut(s.shown.done, []byte{'\n'})
	if s.sent == nil || !complete {
		return
	}
	line, sent := strings.TrimSpace(string(first)), strings.TrimSpace(*s.sent)
	prompt, _ := strings.CutSuffix(line, sent)
	if line == "" || line == sent || prompt != line && strings.TrimSpace(prompt) == s.promptLine ||
		len(line) > 1 && line[0] == '<' && strings.HasSuffix(sent, line[1:]) {
		s.shown.done = rest
	}
	s.sent = nil
}

// Send types a line. What was shown before it is forgotten.
func (s *Session) Send(line string) {
	s.update(func() {
		s.promptLine = strings.TrimSpace(string(s.shown.line))
		s.shown.clear()
		s.sent = &line
	})
	s.Type([]byte(line + "\n"))
}

// Type passes keys on as they are. Once the program is gone they are dropped.
func (s *Session) Type(keys []byte) { _, _ = s.keys.Write(keys) }

// EndInput gives the program end of file.
func (s *Session) EndInput() { _ = s.keys.Close() }

// Await returns what was shown between the last send and the pattern. It
// fails if the program or ctx ends first.
func (s *Session) Await(ctx context.Context, pattern *Pattern) (before []byte, found bool) {
	before, found, _ = s.AwaitUnlessIdle(ctx, pattern, nil, 0)
	return before, found
}

// AwaitUnlessIdle also fails once the program has shown a prompt, which may be nil, and then nothing for a while.
func (s *Session) AwaitUnlessIdle(ctx context.Context, pattern, prompt *Pattern, while time.Duration) (before []byte, found, idle bool) {
	for tried := 0; ; {
		var silence <-chan time.Time
		s.mutex.Lock()
		if prompt != nil {
			if _, atPrompt, _ := s.match(prompt, tried); atPrompt {
				silence = time.After(while)
			}
		}
		before, found, tried = s.match(pattern, tried)
		s.waiting = pattern
		if found {
			s.waiting = nil
		}
		ended := s.ended
		s.mutex.Unlock()
		if found || ended {
			return before, found, false
		}
		select {
		case <-s.changed:
		case <-silence:
			return nil, false, true
		case <-ctx.Done():
			return nil, false, false
		}
	}
}

// match looks at the lines that are new since tried, and a little before them.
func (s *Session) match(pattern *Pattern, tried int) (before []byte, found bool, nowTried int) {
	done, line := s.shown.done, s.shown.line
	if s.sent != nil && len(line) <= run.MaxLine && strings.HasPrefix(*s.sent, string(line)) {
		return nil, false, 0 // All that is shown so far may be echo.
	}
	from := bytes.LastIndexByte(done[:max(0, min(tried, len(done))-lookBack)], '\n') + 1
	skipped := max(0, len(line)-lookBack)
	if skipped > 0 {
		from = len(done)
	}
	recent := append(bytes.Clone(done[from:]), string(line[skipped:])...)
	at := pattern.compiled.FindIndex(recent)
	if at == nil {
		return nil, false, len(done)
	}
	return bytes.Join([][]byte{done[:from], []byte(string(line[:skipped])), recent[:at[0]]}, nil), true, 0
}

// Shown is all that was shown since the last send.
func (s *Session) Shown() []byte {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return append(bytes.Clone(s.shown.done), string(s.shown.line)...)
}

// Waiting is the pattern that the last [Session.Await] did not find, or nil.
func (s *Session) Waiting() *Pattern {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.waiting
}
