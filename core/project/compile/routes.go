package compile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/shape"
)

// readValue reads literal text, or a struct with one of these sources.
func (d *declaration) readValue(n node, sources ...string) project.Value {
	if n.isText() || !n.exists() {
		return project.Value{Text: n.text()}
	}
	n.exactlyOne(sources...)
	value := project.Value{
		From: n.get("from").text(), Secret: d.c.readSecretName(n.get("secret")),
		Inherit: n.get("inherit").is(true), ResultFile: n.get("resultFile").is(true),
	}
	if value.From != "" {
		d.routed[value.From] = true
		d.inputField(n.get("from"), value.From)
	}
	if value.ResultFile && !d.get("resultFile").exists() && d.get("resultFile").sound() {
		n.doubt("the call has no result file").hint(`name one beside args, as in resultFile: "out.json"`)
	}
	return value
}

// inputField returns the type of the field that n names, or reports that there is none.
func (d *declaration) inputField(n node, path string) *shape.Shape {
	if !d.get("input").sound() {
		return nil
	}
	if d.call.Input == nil {
		n.doubt("the call has no input to take %q from", path).hint("declare it, as in input: %s: string", strings.ReplaceAll(path, ".", ": "))
		return nil
	}
	field, found := findField(d.call.Input, path)
	if !found {
		n.doubt("the input has no field %q", path).hint("%s", project.Suggest(path, fieldPaths(d.call.Input, strings.Count(path, "."))))
	}
	return field.Shape
}

// findField follows a dotted path. The field is optional if it can give no value.
func findField(s *shape.Shape, path string) (field shape.Field, found bool) {
	name, rest, nested := strings.Cut(path, ".")
	optional := false
	for _, option := range s.Alternatives() {
		i := slices.IndexFunc(option.Fields, func(f shape.Field) bool { return f.Name == name })
		if i < 0 {
			optional = true
			continue
		}
		candidate, ok := option.Fields[i], true
		optional = optional || candidate.Optional && candidate.Default == nil
		if nested {
			candidate, ok = findField(candidate.Shape, rest)
			optional = optional || !ok || candidate.Optional
		}
		if ok && !found {
			field, found = candidate, true
		}
	}
	field.Optional = optional || found && slices.ContainsFunc(field.Shape.Alternatives(), func(s *shape.Shape) bool { return s.Kind == shape.Null })
	return field, found
}

// fieldPaths lists a type's fields, and theirs down to that depth.
func fieldPaths(s *shape.Shape, depth int) (paths []string) {
	for _, option := range s.Alternatives() {
		for _, field := range option.Fields {
			paths = append(paths, field.Name)
			if depth > 0 {
				for _, inner := range fieldPaths(field.Shape, depth-1) {
					paths = append(paths, field.Name+"."+inner)
				}
			}
		}
	}
	return paths
}

func (d *declaration) readArgs() {
	nodes := d.get("args").items()
	for _, n := range nodes {
		arg := project.Arg{Flag: n.get("flag").text(), Once: n.get("once").is(true), Hyphen: n.get("hyphen").is(true)}
		if arg.Once && (arg.Flag == "" || project.Joins(arg.Flag)) && n.sound() {
			n.get("once").fault("needs a flag that stands by itself").hint(`write flag: "--name" with no "=" or ":", or remove once`)
		}
		if arg.Flag != "" && d.call.Function {
			n.get("flag").doubt("an entry function has no command line").hint("remove flag; keywords: true passes the fields by name")
		}
		if join := n.get("join"); join.exists() {
			n.exactlyOne("from", "join", "resultFile")
			for _, part := range join.items() {
				arg.Parts = append(arg.Parts, d.readValue(part, "from", "resultFile"))
			}
		} else {
			arg.Parts = []project.Value{d.readValue(n, "from", "join", "resultFile")}
		}
		d.call.Args = append(d.call.Args, arg)
	}
	if d.get("args").sound() && d.call.Input != nil {
		d.checkPositionals(nodes)
	}
}

// checkPositionals finds an argument that would move up when one before it is left out.
func (d *declaration) checkPositionals(nodes []node) {
	var gap *node
	var gapField string
	for i, arg := range d.call.Args {
		if !isPositional(d.call.Args, i) {
			continue
		}
		if gap != nil {
			gap.doubt("%q is optional, so without it the positional argument args[%d] would take its place", gapField, i).
				hint(`give it a flag or a default, or move it to the end`)
			gap = nil
		}
		for _, part := range arg.Parts {
			if field, found := findField(d.call.Input, part.From); found && field.Optional {
				gap, gapField = &nodes[i], part.From
			}
		}
	}
}

// isPositional takes fixed text after an option, as in "--format", "json", for that option's value.
func isPositional(args []project.Arg, i int) bool {
	isOption := func(arg project.Arg) bool { return arg.Flag != "" || strings.HasPrefix(arg.Parts[0].Text, "-") }
	if isOption(args[i]) {
		return false
	}
	if readsInput(args[i]) || i == 0 {
		return true
	}
	before := args[i-1]
	return !isOption(before) || readsInput(before) || before.Parts[0].Text == "--"
}

func readsInput(arg project.Arg) bool {
	return slices.ContainsFunc(arg.Parts, func(part project.Value) bool { return part.From != "" })
}

func (d *declaration) readStdin() {
	n, call := d.get("stdin"), d.call
	switch {
	case !n.exists():
		call.Stdin.JSON = d.get("input").exists() && !d.call.Terminal && !slices.ContainsFunc(call.Args, readsInput)
	case d.call.Terminal:
		n.doubt("a terminal call has no standard input of its own").hint("send the text in a dialog")
	case d.call.Function && n.text() != "none":
		n.doubt("an entry function takes its input as arguments").hint("remove stdin, and pass the field in args")
	case n.text() == "json":
		call.Stdin.JSON = true
		if !d.get("input").exists() && d.get("input").sound() {
			n.doubt("the call has no input to send").hint("declare an input, or remove stdin")
		}
	case !n.isText():
		call.Stdin.From = d.readValue(n, "from").From
		if n.sound() && !canBe(d.inputField(n, call.Stdin.From), shape.Text, shape.Bytes) {
			n.doubt("%q is not text or bytes", call.Stdin.From).hint(`name a field that is, or send the whole input with stdin: "json"`)
		}
	}
}

// checkPlaceholders finds fixed text that was meant to be filled in from the input,
// in a call whose input would otherwise go to standard input unnoticed.
func (d *declaration) checkPlaceholders() {
	if d.call.Input == nil || !d.call.Stdin.JSON || d.get("stdin").exists() {
		return
	}
	placeholder := regexp.MustCompile(`[${]\{ ?([\w.]+) ?\}\}?`) // A bare {name} is a filter of jq's.
	for _, n := range d.get("args").items() {
		if !n.isText() {
			continue
		}
		for _, found := range placeholder.FindAllStringSubmatch(n.text(), -1) {
			if _, isField := findField(d.call.Input, found[1]); isField && !d.routed[found[1]] {
				n.doubt("%s is not filled in: the program would get it as it is", found[0]).
					hint(`write {from: %q}, or {join: ["text", {from: %[1]q}]}; if the text is meant, declare stdin: "json"`, found[1])
			}
		}
	}
}

func (d *declaration) readEnv() {
	d.call.Env = map[string]project.Value{}
	for name, n := range d.get("env").fields() {
		checkVariable(n, name)
		d.call.Env[name] = d.readValue(n, "secret", "from", "inherit")
	}
}

func checkVariable(n node, name string) {
	if name == "" || strings.ContainsAny(name, "=$ \x00") {
		n.doubt("%q cannot be a variable's name", name).hint("write the bare name, such as API_KEY")
	}
}

func (d *declaration) readPaths() {
	d.call.Paths = map[string]project.Path{}
	for name, n := range d.get("paths").fields() {
		path := project.Path{Under: n.get("under").file(), Write: n.get("access").text() == "write", Overwrite: n.get("overwrite").is(true)}
		if field := d.inputField(n, name); !canBe(field, shape.Text) && !canListOf(field, shape.Text) {
			n.doubt("the input's %q is not text or a list of text", name).hint("declare it as string or [...string]")
		}
		if path.Overwrite && !path.Write && n.sound() {
			n.get("overwrite").fault("a path that is only read is never overwritten").hint(`set access: "write", or remove overwrite`)
		}
		if path.Under != "" {
			d.call.Paths[name] = path
		}
	}
}

// checkRoutes finds input that a caller could give and the program would never see.
func (d *declaration) checkRoutes() {
	call := d.call
	whole := call.Stdin.JSON
	if d.call.Function || !d.judged && call.Entry != "" {
		whole = call.Keywords || len(call.Args) == 0 || whole && !d.call.Function
	}
	routes := []string{"input", "args", "stdin", "env", "dialog", "keywords", "entry"}
	if whole || call.Input == nil || slices.ContainsFunc(routes, func(name string) bool { return !d.get(name).sound() }) {
		return
	}
	if !canBe(call.Input, shape.Record) {
		d.get("input").fault("reaches the program by no route").hint(`send it with stdin: "json", or make it a struct and pass its fields`)
	}
	d.checkRouted(d.get("input"), call.Input, "")
}

func (d *declaration) checkRouted(n node, s *shape.Shape, prefix string) {
	for _, option := range s.Alternatives() {
		for _, field := range option.Fields {
			path, at := prefix+field.Name, n.declared(field.Name)
			switch {
			case d.routed[path]:
			case d.routedBelow(path):
				d.checkRouted(at, field.Shape, path+".")
			case d.call.Terminal:
				at.doubt("reaches the program by no route").hint("pass it with {from: %q} in dialog, args or env, or remove it", path)
			case d.call.Function:
				at.doubt("reaches the program by no route").hint("pass it with {from: %q} in args, or set keywords: true", path)
			default:
				at.doubt("reaches the program by no route").hint(`pass it with {from: %q} in args or env, or send the whole input with stdin: "json"`, path)
			}
		}
	}
}

func (d *declaration) routedBelow(path string) bool {
	for routed := range d.routed {
		if strings.HasPrefix(routed, path+".") {
			return true
		}
	}
	return false
}
