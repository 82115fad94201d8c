package compile

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"cuelang.org/go/cue"
	"github.com/Masterminds/semver/v3"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/project/cuetype"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// A declaration is a call as written, and as read so far.
type declaration struct {
	node
	call *project.Call
	// judged says that the pack was found, so that Function and Terminal are sure.
	judged bool
	// routed has each input field that some "from" names.
	routed map[string]bool
}

func (c *compiler) readCalls(section node) {
	if section.data().Kind() == cue.StructKind {
		checkOptionals(section)
	}
	for name, n := range section.fields() {
		p := c.conformCall(n)
		if suggestion := project.CallName(name); suggestion != name {
			c.add(n.position(), "%q cannot be a call's name: it must match [a-z][a-z0-9_]*", name).hint("name it %s", suggestion)
		}
		d := &declaration{node: n, call: &project.Call{Name: name}, judged: p.found, routed: map[string]bool{}}
		// The core names no runtime, so it goes by the fields that a pack accepts.
		d.call.Function = n.get("entry").exists() && (p.accepts("keywords") || n.get("keywords").exists())
		d.call.Terminal = p.accepts("prompt") || !p.found && (n.get("dialog").exists() || n.get("prompt").exists())
		d.call.Options = c.readOptions(n, p)
		d.read()
		c.project.Calls = append(c.project.Calls, d.call)
	}
}

func (d *declaration) read() {
	call := d.call
	call.Positions = map[string]string{"": d.position()}
	d.notePositions(d.node)
	call.Description, call.Pack = d.get("description").text(), d.get("pack").text()
	call.Dir = cmp.Or(d.get("dir").file(), d.c.project.Dir)
	call.Confirm, call.Repeatable, call.On = d.get("confirm").is(true), d.get("repeatable").is(true), d.c.readWorkerName(d.get("on"))
	call.Input, call.Result = readType(d.get("input")), readType(d.get("result"))
	d.readProgram()
	d.readOutput()
	d.readArgs()
	d.readStdin()
	d.readEnv()
	d.readDialog()
	d.readPaths()
	d.checkRoutes()
	d.checkPlaceholders()
	d.readStart()
	call.Permissions = readPermissions(d.get("permissions"))
	call.Limits = readLimits(d.get("limits"))
}

func (d *declaration) notePositions(n node) {
	below := n.items()
	for _, field := range n.fields() {
		below = append(below, field)
	}
	for _, field := range below {
		name := strings.TrimPrefix(field.path, d.path+".")
		d.call.Positions[name] = field.position()
		if name != "input" && name != "result" {
			d.notePositions(field)
		}
	}
}

func readType(n node) *shape.Shape {
	if !n.exists() {
		return nil
	}
	compiled, err := cuetype.Compile(n.value)
	if err == nil {
		return compiled
	}
	cause := run.AsProblem(err, "")
	found := n.fault("%s", cause.Message)
	found.hint("%s", cmp.Or(cause.Hint, "write a type that some JSON value can have"))
	found.problem.Position = cmp.Or(cause.Position, found.problem.Position)
	return nil
}

func (d *declaration) readProgram() {
	call, runtime := d.call, d.get("runtime")
	call.Program, call.Code = expandHome(d.get("program").text()), d.get("code").files()
	call.Entry, call.Keywords = d.get("entry").text(), d.get("keywords").is(true)
	if call.Keywords && call.Entry == "" && d.get("entry").sound() {
		d.get("keywords").doubt("there is no entry function to take them").hint(`add entry: "NAME", or remove keywords`)
	}
	if call.Keywords && d.get("input").sound() && call.Input != nil && !canBe(call.Input, shape.Record) {
		d.get("keywords").doubt("the input has no fields to pass by name").hint("make the input a struct, or remove keywords")
	}
	call.Runtime = d.c.readRuntime(runtime)
}

func (c *compiler) readRuntime(runtime node) project.Runtime {
	read := project.Runtime{Version: runtime.get("version").text(), Path: runtime.get("path").text(), Flags: runtime.get("flags").texts()}
	if path := expandHome(read.Path); path != "" && filepath.Base(path) != path {
		read.Path = c.absolute(path)
	}
	if version := read.Version; version != "" {
		if _, err := semver.NewConstraint(version); err != nil {
			runtime.get("version").doubt("%q is not a version or a range of versions", version).hint(`write it like "3.11" or ">=20 <25"`)
		}
	}
	return read
}

func (d *declaration) readDialog() {
	d.call.Prompt = readPattern(d.get("prompt"))
	for _, step := range d.get("dialog").items() {
		d.call.Dialog = append(d.call.Dialog, project.Exchange{
			Expect: readPattern(step.get("expect")),
			Send:   d.readValue(step.get("send"), "from", "secret"),
		})
	}
}

func readPattern(n node) string {
	if _, err := regexp.Compile(n.text()); err != nil {
		n.doubt("%v", err).hint(`it is a regular expression (RE2); to match a sign such as ( itself, write #"\("#`)
	}
	return n.text()
}

func (d *declaration) readStart() {
	call := d.call
	call.Start = cmp.Or(d.get("start").text(), "cold")
	if call.Start != "resident" {
		return
	}
	refuse := func(n node, what string) {
		if n.exists() {
			n.doubt("a resident process serves many calls, so it cannot have %s", what).hint(`remove this, or use start: "warm"`)
		}
	}
	if len(call.Paths) > 0 {
		refuse(d.get("paths"), "paths granted to one of them")
	}
	for _, variable := range d.get("env").fields() {
		refuse(variable.get("from"), "a variable from one call's input")
	}
	refuse(d.get("resultFile"), "a result file")
	refuse(d.get("stdin").get("from"), "one field as its standard input")
	if d.call.Terminal {
		refuse(d.get("start"), "a terminal")
	}
	for i, arg := range d.get("args").items() {
		if d.judged && !d.call.Function && readsInput(call.Args[i]) {
			refuse(arg, "an argument from one call's input")
		}
	}
}

func readLimits(n node) run.Limits {
	limits := project.DefaultLimits()
	for name, limit := range n.fields() {
		readLimit(&limits, name, limit)
	}
	return limits
}

func readLimit(limits *run.Limits, name string, limit node) {
	text := limit.text()
	if limit.data().Kind() == cue.IntKind {
		text = fmt.Sprint(limit.data())
	}
	if limit.isText() && text != "" && strings.Trim(text, "0123456789.") == "" {
		limit.doubt("%q has no unit", text).hint(`write times as "500ms" and sizes as "64MiB"`)
	}
	if err := limits.Set(name, text); err != nil {
		cause := strings.TrimPrefix(run.AsProblem(err, "").Message, "limit "+name+": ")
		limit.doubt("%s", cause).hint("correct it, or leave it out for the default")
	}
}
