package call

import (
	"bytes"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/core/packs/plans"
	"github.com/ael-lang/ael/core/project"
)

// A binding is the input as the program will get it.
type binding struct {
	args   []string
	env    map[string]string
	stdin  io.Reader
	dialog *dialog
}

// asLine ends the input with a newline, without copying it. A box fills the pipe at once from what has a Len.
type asLine struct {
	io.Reader
	size int
}

func (l asLine) Len() int { return l.size }

func (l asLine) WriteTo(w io.Writer) (int64, error) { return io.Copy(w, l.Reader) }

// bind needs no plan, so that a bad input is told as that on any machine.
func (a *attempt) bind() (b binding, err error) {
	if b.env, err = a.variables(); err != nil {
		return b, err
	}
	if a.call.Function {
		request, err := a.functionRequest()
		b.stdin = bytes.NewReader(request)
		return b, err
	}
	if b.args, err = a.commandLine(); err != nil {
		return b, err
	}
	if b.dialog, err = a.bindDialog(); err != nil {
		return b, err
	}
	switch from := a.call.Stdin.From; {
	case a.call.Start == "resident":
		b.stdin = bytes.NewReader(a.input.line())
	case a.call.Stdin.JSON && a.input != nil:
		b.stdin = asLine{io.MultiReader(bytes.NewReader(a.input), strings.NewReader("\n")), len(a.input) + 1}
	case from != "":
		b.stdin = strings.NewReader(asText(a.input.get(from), shapeAt(a.call.Input, from)))
	}
	return b, nil
}

func (a *attempt) variables() (map[string]string, error) {
	env := make(map[string]string, len(a.call.Env))
	for name, value := range a.call.Env {
		text, present, err := a.text(value)
		if value.Inherit {
			text, present = os.LookupEnv(name)
		}
		if err != nil {
			return nil, err
		}
		if present {
			env[name] = text
		}
	}
	return env, nil
}

// text resolves a value. A secret is masked from here on.
func (a *attempt) text(value project.Value) (text string, present bool, err error) {
	switch {
	case value.From != "":
		given := a.input.get(value.From)
		text = asText(given, shapeAt(a.call.Input, value.From))
		return text, given != nil, refuseNUL(value.From, text)
	case value.Secret != "":
		if text, err = a.project.ReadSecret(value.Secret); err != nil {
			return "", false, err
		}
		if !a.project.Secrets[value.Secret].Unmasked {
			a.secrets.Add(value.Secret, text)
		}
		return text, true, nil
	case value.ResultFile:
		return path.Join(plans.TempFolder, a.call.ResultFile), true, nil
	}
	return value.Text, true, nil
}

// command joins the plan and the binding, for a box with these private folders.
func (a *attempt) command(b binding, temp, home string) box.Command {
	return a.commandFrom(a.plan.Args, b, temp, home)
}

func (a *attempt) commandFrom(planned []string, b binding, temp, home string) box.Command {
	folders := func(text string) string {
		if !strings.ContainsRune(text, 0) {
			return text
		}
		return strings.NewReplacer(plans.TempFolder, temp, plans.HomeFolder, home).Replace(text)
	}
	env := map[string]string{"PATH": plans.SearchPath(), "LANG": "C.UTF-8"}
	if b.dialog != nil {
		env["TERM"] = b.dialog.terminalType()
	}
	maps.Copy(env, a.plan.Env)
	maps.Copy(env, b.env)

	command := box.Command{Path: a.plan.Path, Dir: a.call.Dir, Stdin: b.stdin, Keep: a.call.ResultFile}
	for _, arg := range slices.Concat(planned, b.args) {
		command.Args = append(command.Args, folders(arg))
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		command.Env = append(command.Env, name+"="+folders(env[name]))
	}
	return command
}
