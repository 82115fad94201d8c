package box

import (
	"bufio"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/ael-lang/ael/core/box/wire"
	"github.com/ael-lang/ael/schemas/run"
)

// lastWay ends every refusal that running unconfined would lift.
const lastWay = "to run this project's programs with all your rights, use ael trust --unconfined"

// whyNotStarted looks for the real cause, which the kernel's few error numbers often hide.
func whyNotStarted(command *Command, step string, err error) *run.Problem {
	cannot := func(format string, args ...any) *run.Problem {
		return run.Problemf(run.NotStarted, "cannot start %s: "+format, append([]any{command.Path}, args...)...)
	}
	if step != wire.StepExec {
		return cannot("%s: %v", step, err).Hintf("see ael doctor")
	}
	if info, err := os.Stat(command.Dir); command.Dir != "" && (err != nil || !info.IsDir()) {
		return cannot("its working folder %s does not exist", command.Dir).Hintf("make it, or correct dir")
	}
	interpreter, exists := interpreterOf(command.Path)
	switch {
	case errors.Is(err, syscall.E2BIG):
		return cannot("its arguments and variables are too long; each must be under 128 KiB").Hintf("pass large values on standard input, or in a file")
	case !exists:
		return cannot("%v", err)
	case strings.HasSuffix(interpreter, "\r"):
		return cannot("its #! line ends in CRLF, so the system looks for %q", interpreter).Hintf("save it with Unix line ends, or run it through its runtime's pack")
	case errors.Is(err, syscall.ENOEXEC):
		return cannot("it has no #! line, and is no program for this machine").Hintf("add a first line such as #!/bin/sh, or run it through its runtime's pack")
	case interpreter != "":
		return cannot("%v; check its interpreter, %s", err, interpreter).Hintf("if that is installed outside the system's folders, grant it with permissions: read")
	case errors.Is(err, syscall.ENOENT):
		return cannot("the loader that it was built for is missing, or not granted").Hintf("grant the folder of its libraries with permissions: read")
	}
	return cannot("%v", err).Hintf("check that it and its working folder are open to this user")
}

// interpreterOf is the first word of a script's #! line.
func interpreterOf(path string) (interpreter string, exists bool) {
	file, err := os.Open(path)
	if err != nil {
		return "", false
	}
	defer file.Close()
	line, _ := bufio.NewReader(io.LimitReader(file, 256)).ReadString('\n')
	line, isScript := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "#!")
	if !isScript {
		return "", true
	}
	interpreter, _, _ = strings.Cut(strings.TrimLeft(line, " "), " ")
	return interpreter, true
}
