package eval

import (
	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/syntax"
	"github.com/ael-lang/ael/core/lang/value"
	"github.com/ael-lang/ael/schemas/run"
)

type (
	expr func(*thread) value.Value
	// A stmt's value counts only with returned.
	stmt func(*thread) (value.Value, flow)
	flow uint8
)

const (
	next flow = iota
	broke
	continued
	returned
)

type function struct {
	body  stmt
	slots int
	// weight is the most of Go's stack that its body takes, up to the next call.
	weight int
}

// A compiler compiles one function.
type compiler struct {
	program  *Program
	source   *syntax.Source
	compiled *function
	slots    map[*check.Variable]int
	// used counts the slots that are taken here.
	used int
	// nesting counts the closures that are under way here.
	nesting int
	// borrowing says that no list or map read here can outlast the expression.
	borrowing bool
}

func compileFunction(p *Program, f *check.Function) {
	c := &compiler{program: p, source: f.File.Source, compiled: p.functions[f], slots: map[*check.Variable]int{}}
	for _, param := range f.Params {
		c.declare(param)
	}
	if f.Syntax.Foreign != nil {
		c.compiled.body = c.foreign(f)
	} else {
		c.compiled.body = c.block(f.Body)
	}
}

func (c *compiler) site(pos syntax.Pos) int {
	c.program.sites = append(c.program.sites, site{c.source, pos})
	return len(c.program.sites) - 1
}

// reserve takes slots until the statement, or for a variable the block, ends.
func (c *compiler) reserve(count int) (first int) {
	c.used += count
	c.compiled.slots = max(c.compiled.slots, c.used)
	return c.used - count
}

// declare gives a variable its slot. If it is updated, the next slot says
// whether it alone holds its list or map, which can then be changed in place.
func (c *compiler) declare(v *check.Variable) int {
	if c.slots[v] = c.reserve(1); v.Updated {
		c.reserve(1)
	}
	return c.slots[v]
}

func (c *compiler) nest() (leave func()) {
	const bytesPerClosure = 400
	c.nesting++
	c.compiled.weight = max(c.compiled.weight, (c.nesting+1)*bytesPerClosure)
	return func() { c.nesting-- }
}

func (t *thread) load(slot int) value.Value { return t.stack[t.base+slot] }

func (t *thread) store(slot int, v value.Value) { t.stack[t.base+slot] = v }

// push makes room for a call, whose arguments go in its first slots.
func (t *thread) push(f *function) (base int) {
	base = t.top
	if base+f.slots > len(t.stack) {
		t.grow(base + f.slots)
	}
	t.top += f.slots
	return base
}

func (t *thread) grow(needed int) {
	if needed*value.Size > t.Budget() {
		t.tooDeep()
	}
	t.stack = append(t.stack, make([]value.Value, needed+32)...)
}

func (t *thread) enter(f *function, base int) value.Value {
	t.depthLeft--
	t.stackLeft -= f.weight
	if t.depthLeft|t.stackLeft < 0 {
		t.tooDeep()
	}
	caller := t.base
	t.base = base
	result, _ := f.body(t)
	clear(t.stack[base:t.top])
	t.base, t.top = caller, base
	t.depthLeft++
	t.stackLeft += f.weight
	return result
}

func (t *thread) tooDeep() {
	t.Exceed("depth", run.Problemf("", "it went more than %d calls deep", t.limits.Depth-t.depthLeft-1).
		Hintf("look for a function that calls itself without end, or raise limits.depth in its grants"))
}

func (c *compiler) call(x *check.Call) expr {
	f, at := c.program.functions[x.Function], c.site(x.Pos)
	args := make([]expr, len(x.Args))
	for i, arg := range x.Args {
		args[i] = c.expr(arg)
	}
	return func(t *thread) value.Value {
		t.tick(at)
		base := t.push(f)
		for i, arg := range args {
			v := arg(t) // This may move the stack.
			t.stack[base+i] = v
		}
		t.site = at
		return t.enter(f, base)
	}
}
