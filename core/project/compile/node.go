package compile

import (
	"fmt"
	"iter"
	"strings"

	"cuelang.org/go/cue"

	"github.com/ael-lang/ael/schemas/run"
)

// A node is a value in the user's project, or the lack of one.
//
// Its readers give a zero value for what is absent or of the wrong type. The
// schema has reported that already, and reading on finds the other faults.
type node struct {
	c      *compiler
	value  cue.Value
	parent *node
	// path is for people, such as "calls.score.args[0]".
	path string
}

func (n node) exists() bool { return n.value.Exists() }

// data is the value with its default chosen.
func (n node) data() cue.Value {
	value, _ := n.value.Default()
	return value
}

func (n node) child(name string, value cue.Value) node {
	return node{c: n.c, value: value, parent: &n, path: strings.TrimPrefix(n.path+"."+name, ".")}
}

func (n node) get(name string) node {
	if n.data().Kind() != cue.StructKind {
		return n.child(name, cue.Value{})
	}
	return n.child(name, n.data().LookupPath(cue.MakePath(cue.Str(name))))
}

// declared is a field of a type, which may be optional or required.
func (n node) declared(name string) node {
	return n.child(name, n.value.LookupPath(cue.MakePath(cue.Str(name).Optional())))
}

// fields are in the order written, without helpers and definitions.
func (n node) fields() iter.Seq2[string, node] {
	return func(yield func(string, node) bool) {
		if n.data().Kind() != cue.StructKind {
			return
		}
		fields, err := n.data().Fields()
		for err == nil && fields.Next() {
			name := fields.Selector().Unquoted()
			if !yield(name, n.child(name, fields.Value())) {
				return
			}
		}
	}
}

func (n node) items() (items []node) {
	if n.data().Kind() != cue.ListKind {
		return nil
	}
	list, err := n.data().List()
	for err == nil && list.Next() {
		items = append(items, node{c: n.c, value: list.Value(), parent: &n, path: fmt.Sprintf("%s[%d]", n.path, len(items))})
	}
	return items
}

func (n node) isText() bool { return n.data().Kind() == cue.StringKind }

func (n node) text() string {
	if !n.isText() {
		return ""
	}
	text, _ := n.data().String()
	return text
}

func (n node) texts() (texts []string) {
	for _, item := range n.items() {
		texts = append(texts, item.text())
	}
	return texts
}

// is reports whether the node is written, and is that bool.
func (n node) is(want bool) bool {
	if n.data().Kind() != cue.BoolKind {
		return false
	}
	got, _ := n.data().Bool()
	return got == want
}

// file is the node's text as an absolute path, or empty.
func (n node) file() string {
	if n.text() == "" {
		return ""
	}
	return n.c.absolute(n.text())
}

func (n node) files() (paths []string) {
	for _, item := range n.items() {
		paths = append(paths, item.file())
	}
	return paths
}

// position is where the node is written, or else where what holds it is.
func (n node) position() string {
	if position := n.value.Pos(); position.IsValid() || n.parent == nil {
		return place(position)
	}
	return n.parent.position()
}

// sound reports whether no fault has been found in or below the node.
func (n node) sound() bool { return !n.c.faulty[n.path] }

// fault reports a problem at the node.
func (n node) fault(format string, args ...any) finding {
	for at := &n; at != nil; at = at.parent {
		n.c.faulty[at.path] = true
	}
	return n.c.add(n.position(), "%s: %s", n.path, fmt.Sprintf(format, args...))
}

// doubt is like fault, unless the node has one already, which may be the cause.
func (n node) doubt(format string, args ...any) finding {
	if !n.sound() {
		return finding{&run.Problem{}}
	}
	return n.fault(format, args...)
}

// exactlyOne wants a struct to have one of these fields and no second.
func (n node) exactlyOne(names ...string) {
	count := 0
	for _, name := range names {
		if n.get(name).exists() {
			count++
		}
	}
	if count != 1 {
		n.doubt("has %d of the fields %s", count, strings.Join(names, ", ")).hint("give it exactly one")
	}
}

func (c *compiler) add(position, format string, args ...any) finding {
	problem := run.Problemf("", format, args...).At(position)
	c.problems = append(c.problems, problem)
	return finding{problem}
}

// A finding is a problem that is on the list already.
type finding struct{ problem *run.Problem }

func (f finding) hint(format string, args ...any) { f.problem.Hint = fmt.Sprintf(format, args...) }
