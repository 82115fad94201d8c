package compile

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/parser"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas"
	"github.com/ael-lang/ael/schemas/shape"
)

// loadSchema panics on a fault, since the schema is part of this binary.
func loadSchema(context *cue.Context) cue.Value {
	names, _ := fs.Glob(schemas.CUE, "*.cue")
	var files []*ast.File
	for _, name := range names {
		text, _ := schemas.CUE.ReadFile(name)
		file, err := parser.ParseFile(name, text, parser.ParseComments)
		if err != nil {
			panic(err)
		}
		files = append(files, file)
	}
	schema := join(context, files)
	if err := schema.Err(); err != nil {
		panic(err)
	}
	return schema
}

func (c *compiler) definition(name string) rule {
	return rule{value: c.schema.LookupPath(cue.MakePath(cue.Def(name)))}
}

// A rule is a place in a schema.
type rule struct {
	value cue.Value
	// hint is the comment on this field, or on the nearest that holds it.
	hint string
	// partial rules say nothing of the fields that they do not name.
	partial bool
}

func (r rule) below(selector cue.Selector) rule {
	r.value = r.value.LookupPath(cue.MakePath(selector))
	return r
}

func (r rule) field(name string) rule {
	r = r.below(cue.Str(name).Optional())
	if comments := r.value.Doc(); len(comments) > 0 {
		r.hint = strings.Join(strings.Fields(comments[0].Text()), " ")
	}
	return r
}

func (r rule) has(name string) bool { return r.below(cue.Str(name).Optional()).value.Exists() }

// names lists a struct's fields, and those of them that must be written.
func (r rule) names() (all, required []string) {
	if r.value.IncompleteKind() != cue.StructKind {
		return nil, nil
	}
	fields, err := r.value.Fields(cue.Optional(true))
	for err == nil && fields.Next() {
		name := fields.Selector().Unquoted()
		all = append(all, name)
		if fields.Selector().ConstraintType() == cue.RequiredConstraint ||
			!fields.IsOptional() && fields.Value().Validate(cue.Concrete(true)) != nil {
			required = append(required, name)
		}
	}
	return all, required
}

func (r rule) alternatives() []cue.Value {
	if op, values := cue.Dereference(r.value).Expr(); op == cue.OrOp {
		return values
	}
	return []cue.Value{r.value}
}

// conformProject leaves each call for later, when its pack is known.
func (c *compiler) conformProject(root node) {
	if root.data().Kind() != cue.StructKind {
		c.add(project.FileName, "want fields at the top level, got %s", describe(root.data())).hint("start with calls: NAME: {...}")
		return
	}
	top := c.definition("#Project")
	known, _ := top.names()
	for name, section := range root.fields() {
		switch {
		case !top.has(name):
			section.fault("unknown field").hint("%s; a helper's name starts with _, and a type's with #", project.Suggest(name, known))
		case name == "include":
			section.fault("cannot be computed").hint(includeHint)
		case name != "calls" && name != "mcpServers" || section.data().Kind() != cue.StructKind:
			conform(section, top.field(name))
		}
	}
}

// conform reports each place where a node departs from a rule.
func conform(n node, r rule) {
	if r.value.IncompleteKind() == cue.TopKind {
		return
	}
	data := n.data()
	fitting := slices.DeleteFunc(r.alternatives(), func(option cue.Value) bool { return option.IncompleteKind()&data.Kind() == 0 })
	if len(fitting) == 1 && data.Kind() == cue.StructKind {
		r.value = fitting[0]
		conformStruct(n, r)
		return
	}
	if len(fitting) == 1 && data.Kind() == cue.ListKind {
		r.value = fitting[0]
		conformList(n, r)
		return
	}
	switch {
	case !data.IsConcrete() || data.Err() != nil:
		n.doubt("want a value, got %s", describe(data)).hint("%s", cmp.Or(r.hint, "write "+r.wanted()))
	case strings.ContainsRune(n.text(), 0):
		n.doubt("holds a NUL character").hint("remove it: no path, argument or variable can hold one")
	case len(fitting) == 0 || r.value.Unify(data).Validate(cue.Concrete(true)) != nil:
		mismatch(n, r)
	}
}

func conformStruct(n node, r rule) {
	known, required := r.names()
	for name, field := range n.fields() {
		if r.has(name) {
			conform(field, r.field(name))
		} else if !r.partial {
			unknownField(name, field, known, r.hint)
		}
	}
	requireFields(n, r, required)
	checkOptionals(n)
}

// checkOptionals finds a setting such as confirm?: true, which CUE takes for a
// mere constraint. One such as confirm?: bool may be meant as that.
func checkOptionals(n node) {
	fields, err := n.data().Fields(cue.Optional(true))
	for err == nil && fields.Next() {
		if fields.Selector().ConstraintType() != cue.OptionalConstraint {
			continue
		}
		field := n.child(fields.Selector().Unquoted(), fields.Value())
		kind := field.value.Kind()
		sets := kind&(cue.StringKind|cue.BoolKind|cue.NumberKind) != 0 || len(field.items()) > 0
		for range field.fields() {
			sets = true
		}
		if sets {
			field.doubt("has a ? after its name, so it would have no effect").hint("remove the ?")
		}
	}
}

func unknownField(name string, field node, known []string, hint string) {
	nearest := shape.Nearest(name, known)
	if nearest != "" {
		// What was meant is not missing as well.
		field.c.faulty[field.parent.get(nearest).path] = true
	}
	if nearest != "" || hint == "" {
		hint = project.Suggest(name, known)
	}
	field.fault("unknown field").hint("%s", hint)
}

func requireFields(n node, r rule, required []string) {
	for _, name := range required {
		if field := n.get(name); !field.exists() {
			inner := r.field(name)
			if _, below := inner.names(); len(below) > 0 && field.sound() {
				requireFields(field, inner, below)
			} else {
				field.doubt("is required").hint("%s", cmp.Or(inner.hint, "add it, as "+inner.wanted()))
			}
		}
	}
}

func conformList(n node, r rule) {
	items := n.items()
	for i, item := range items {
		element := r.below(cue.Index(i))
		if !element.value.Exists() {
			element = r.below(cue.AnyIndex)
		}
		if element.value.Exists() {
			conform(item, element)
		}
	}
	switch {
	case len(items) == 0 && r.below(cue.Index(0)).value.Exists():
		n.doubt("is empty").hint("%s", cmp.Or(r.hint, "give it at least one element"))
	case n.sound() && r.value.Unify(n.data()).Err() != nil:
		mismatch(n, r)
	}
}
