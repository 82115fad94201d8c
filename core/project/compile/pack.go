package compile

import (
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	cueerrors "cuelang.org/go/cue/errors"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// A pack is the fields that one pack accepts. If it is not found, any may be right.
type pack struct {
	name    string
	found   bool
	options rule
}

func (p pack) accepts(field string) bool { return p.found && p.options.has(field) }

func (c *compiler) pack(n node) pack {
	name := n.text()
	if name == "" || !n.sound() {
		return pack{}
	}
	if known, ok := c.packs[name]; ok {
		return known
	}
	p := pack{name: name}
	// A pack that is not installed, or is damaged, is for its call to report.
	if schema, found := c.witnessOptions(name); found {
		options, fault := compileOptions(c.cue, "options.cue", schema)
		if fault != nil {
			n.fault("the fields of %s cannot be checked: %s: %s", name, fault.Position, fault.Message).
				hint("this is a fault in the pack: tell its author, or try another release with: ael pack update %s", name)
		}
		p.options.value, p.found = options, fault == nil
	}
	c.packs[name] = p
	return p
}

// CheckOptions returns the first fault in the text of a pack's options.cue, or nil.
func CheckOptions(file, schema string) *run.Problem {
	_, fault := compileOptions(cuecontext.New(), file, schema)
	return fault
}

func compileOptions(context *cue.Context, file, schema string) (cue.Value, *run.Problem) {
	const form = "write one field a line, as in program!: string"
	options := context.CompileString(schema, cue.Filename(file))
	if faults := cueerrors.Errors(options.Validate()); len(faults) > 0 {
		if positions := cueerrors.Positions(faults[0]); len(positions) > 0 {
			file = place(positions[0])
		}
		return cue.Value{}, run.Problemf("", "%s", cueerrors.String(faults[0])).At(file).Hintf("correct the CUE here; " + form)
	}
	if options.IncompleteKind() != cue.StructKind {
		return cue.Value{}, run.Problemf("", "want fields, got %s", describe(options)).At(file).Hintf(form)
	}
	return options, nil
}

// witnessOptions asks until it has an answer whose files were fingerprinted
// before they were read. A change at any later time then shows as one.
func (c *compiler) witnessOptions(name string) (schema string, found bool) {
	for {
		schema, found, consulted, err := c.findOptions(c.project.Dir, name)
		witnessed := true
		for _, path := range consulted {
			if _, ok := c.project.MadeFrom[path]; !ok {
				c.project.MadeFrom[path], witnessed = project.FingerprintFile(path), false
			}
		}
		if err != nil {
			// No file's fingerprint is empty, so this answer is never reused.
			c.project.MadeFrom[c.project.Dir] = ""
		}
		if witnessed {
			return schema, found && err == nil
		}
	}
}

// conformCall checks a call's fields against the core's schema and its pack's.
func (c *compiler) conformCall(n node) pack {
	core, shared := c.definition("#Call"), c.definition("#PackFields")
	if n.data().Kind() != cue.StructKind {
		conform(n, c.definition("#Project").field("calls").below(cue.AnyString))
		return pack{}
	}
	if n.get("pack").exists() {
		conform(n.get("pack"), core.field("pack"))
	}
	p := c.pack(n.get("pack"))
	coreNames, coreRequired := core.names()
	packNames, packRequired := p.options.names()
	known := slices.Concat(packNames, coreNames)
	for name, field := range n.fields() {
		switch {
		case core.has(name):
			conform(field, core.field(name))
		case shared.has(name) && p.found && !p.accepts(name):
			field.fault("%s takes no such field", p.name).hint("remove it; the fields of this pack are %s", strings.Join(packNames, ", "))
		case shared.has(name):
			conform(field, shared.field(name))
			if p.found {
				narrower := p.options.field(name)
				narrower.partial, narrower.hint = true, shared.field(name).hint
				conform(field, narrower)
			}
		case p.accepts(name):
			conform(field, p.options.field(name))
		case p.found || p.name == "" && shape.Nearest(name, known) != "":
			unknownField(name, field, known, "")
		}
	}
	checkOptionals(n)
	requireFields(n, core, coreRequired)
	for _, name := range packRequired {
		options := p.options
		options.hint = shared.field(name).hint
		requireFields(n, options, []string{name})
	}
	return p
}

// readOptions gathers the fields that only the pack knows, with its defaults.
func (c *compiler) readOptions(n node, p pack) jsontext.Value {
	core, shared := c.definition("#Call"), c.definition("#PackFields")
	values := map[string]cue.Value{}
	for name, field := range (node{value: p.options.value}).fields() {
		values[name] = field.value
	}
	for name, field := range n.fields() {
		values[name] = field.data()
		if p.accepts(name) {
			values[name] = p.options.field(name).value.Unify(field.data())
		}
	}
	options := map[string]jsontext.Value{}
	for name, value := range values {
		if core.has(name) || shared.has(name) {
			continue
		}
		encoded, err := value.MarshalJSON()
		if err != nil {
			n.get(name).doubt("want a value, got %s", describe(value)).hint("write it out, with no types left in it")
			continue
		}
		options[name] = encoded
	}
	if len(options) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(options, json.Deterministic(true)) // It holds only valid JSON.
	return encoded
}
