// Command ael-model joins ael to the pack of a model or of a tool server, for one
// question. It ends when its standard input does.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/ael-lang/ael/core/chat/relay"
)

func main() {
	// Ctrl-C is for ael to act on. Catching it, unlike ignoring it, is not inherited.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	if err := relay.Serve(context.Background(), os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
