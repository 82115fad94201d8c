package invoke

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

// approver is nil when there is nobody to ask.
func (f *Flags) approver() func(context.Context, string) bool {
	if f.yes {
		return func(context.Context, string) bool { return true }
	}
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	var oneAtATime sync.Mutex
	return func(ctx context.Context, question string) bool {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		return askPerson(ctx, question)
	}
}

// askPerson reads the terminal itself, since standard input may hold the input.
func askPerson(ctx context.Context, question string) bool {
	keyboard, err := os.Open(keyboardPath)
	if err != nil {
		return false
	}
	defer keyboard.Close()
	fmt.Fprintf(os.Stderr, "%s [y/N] ", question)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(keyboard).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case word := <-answer:
		return word == "y" || word == "yes"
	case <-ctx.Done():
		return false
	}
}
