// Command ael-plan asks a runtime pack for one plan. ael starts it when it has
// none in its cache, and it ends when its standard input does.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/ael-lang/ael/core/packs/plans/planning"
)

func main() {
	// Ctrl-C is for ael to act on. Catching it, unlike ignoring it, is not inherited.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	if err := planning.Serve(context.Background(), os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
