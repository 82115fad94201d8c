// Command ael-cue is the only part of ael that links CUE. Evaluation cannot be
// interrupted, so it happens here, in a process that can be killed.
package main

import (
	"fmt"
	"os"

	"github.com/ael-lang/ael/schemas/run"
)

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 2 && args[0] == "compile":
		err = compileProject(args[1])
	case len(args) == 2 && args[0] == "options":
		err = checkOptions(args[1])
	case len(args) == 1 && args[0] == "judge":
		err = judgeValue()
	default:
		err = fmt.Errorf("%s is started by ael, and not by hand", os.Args[0])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(run.ExitUsage)
	}
}
