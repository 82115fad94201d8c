package check

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/core/lang/syntax"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/schemas/shape"
)

func (c *checker) typeOf(written *syntax.Type) *types.Type {
	t := c.presentType(written)
	if !written.Optional {
		return t
	}
	return types.OptionalOf(c.data(written.Pos, t))
}

func (c *checker) dataType(written *syntax.Type) *types.Type {
	return c.data(written.Pos, c.typeOf(written))
}

// data refuses a type that JSON cannot carry.
func (c *checker) data(pos syntax.Pos, t *types.Type) *types.Type {
	if t.IsData() {
		return t
	}
	return c.badType(pos, "a folder or session can only be held in a variable, or passed between AEL fns", "want data here, but this is %s", t)
}

func (c *checker) badType(pos syntax.Pos, hint, format string, args ...any) *types.Type {
	return c.fault(pos, hint, format, args...).Info().Type
}

func (c *checker) presentType(written *syntax.Type) *types.Type {
	args, capacity := written.Args, 0
	if n := len(args); n > 0 && args[n-1].Capacity > 0 {
		args, capacity = args[:n-1], int(args[n-1].Capacity)
	}
	switch name := written.Name; {
	case written.Capacity > 0:
		return c.badType(written.Pos, "write a type such as int or text", "want a type, but this is a number")
	case written.Record:
		return c.recordType(written)
	case name == "list" && len(args) == 1:
		return types.ListOf(c.dataType(args[0])).Bounded(capacity)
	case name == "map" && len(args) == 1 && capacity == 0:
		return types.MapOf(c.dataType(args[0]))
	case name == "list" || name == "map":
		return c.badType(written.Pos, "write list<T>, list<T, N> or map<T>; a map's keys are text", "%s needs the type of what it holds", name)
	case name == "stream":
		return c.badType(written.Pos, "write node NAME(...) -> stream<T>", "only a node's result can be a stream")
	}
	t := c.namedType(written)
	if len(args) == 0 && capacity > 0 && (t == types.TextType || t == types.BytesType) {
		return t.Bounded(capacity)
	}
	if len(written.Args) > 0 && t.Kind != types.Invalid {
		return c.badType(written.Pos, "only text<N>, bytes<N>, list<T>, list<T, N> and map<T> take something in <>", "%s cannot take this", t)
	}
	return t
}

func (c *checker) namedType(written *syntax.Type) *types.Type {
	builtin := builtinType(written.Name)
	if defined := c.project.Types[written.Name]; defined != nil && (builtin == nil || builtin.Kind == types.Record) {
		return c.universe.Of(defined)
	}
	if builtin != nil {
		return builtin
	}
	known := sortedKeys(c.project.Types)
	for _, t := range types.Builtin() {
		known = append(known, t.Name)
	}
	hint := c.suggest(written.Name, known, "define #"+written.Name+" in ael.cue")
	if ours := map[string]string{"string": "text", "str": "text", "number": "float"}[written.Name]; ours != "" {
		hint = "write " + ours
	}
	return c.badType(written.Pos, hint, "there is no type named %s", written.Name)
}

func builtinType(name string) *types.Type {
	for _, t := range types.Builtin() {
		if t.Name == name {
			return t
		}
	}
	return nil
}

// maxFields bounds a record that the source spells out, since a field is found by walking them.
const maxFields = 1000

func (c *checker) recordType(written *syntax.Type) *types.Type {
	t := &types.Type{Kind: types.Record}
	for _, field := range written.Fields {
		if !c.addField(t, field.Name, c.dataType(field.Type)) {
			return types.InvalidType
		}
	}
	return t
}

func (c *checker) addField(record *types.Type, name syntax.Name, t *types.Type) bool {
	switch {
	case len(record.Fields) == maxFields:
		c.fault(name.Pos, "use a map", "a record has at most %d fields", maxFields)
	case record.Field(name.Text) >= 0:
		c.fault(name.Pos, "remove one", "the field %s is there twice", name.Text)
	default:
		record.Fields = append(record.Fields, types.NewField(name.Text, t))
		return true
	}
	return false
}

// want checks an expression that must have a type. The role finishes "ROLE TYPE, but this is ...".
func (c *checker) want(written syntax.Expr, t *types.Type, role string) Expr {
	return c.coerce(written.Start(), c.expr(written, t), t, role)
}

func (c *checker) coerce(pos syntax.Pos, x Expr, t *types.Type, role string) Expr {
	if !accepts(t, x) {
		return c.fault(pos, conversionHint(x.Info().Type, t), "%s %s, but this is %s", role, t, x.Info().Type)
	}
	return c.convert(x, t)
}

func accepts(t *types.Type, x Expr) bool {
	return types.Relate(asWanted(x, t).Info().Type, t) != types.Unrelated
}

// asWanted makes an int constant a float where one is wanted, as Go does.
func asWanted(x Expr, t *types.Type) Expr {
	if n, ok := intConst(x); ok && t.Present().Kind == types.Float && -1<<53 <= n && n <= 1<<53 {
		return &Const{Typed{x.Info().Pos, types.FloatType}, float64(n)}
	}
	return x
}

func intConst(x Expr) (n int64, ok bool) {
	if constant, isConst := x.(*Const); isConst {
		n, ok = constant.Value.(int64)
	}
	return n, ok
}

func conversionHint(from, to *types.Type) string {
	switch {
	case from.Kind == types.Optional && to.Kind != types.Optional:
		return "it may be absent: give a fallback with ??, or use if let"
	case from.Kind == types.None:
		return "only a type that ends in ? can be none"
	case from.Kind == types.Int && to.Kind == types.Float:
		return "convert it with float(x)"
	case from.Kind == types.Float && to.Kind == types.Int:
		return "convert it with int(x) or round(x)"
	case from.Kind <= types.Float && to.Kind == types.Text:
		return `convert it with "${x}"`
	case from.Kind == types.Text && (to.Kind == types.Int || to.Kind == types.Float):
		return "read it with parse_int(x) or parse_float(x)"
	case from.Kind == types.JSON:
		return fmt.Sprintf("read it with from_json<%s>(to_json(x))", to)
	case to.Kind == types.Record && to.Name != "":
		return "make one with " + to.Name + "{field: value}"
	}
	return "change the value, or the type that is declared"
}

// convert spells out the conversion of x to a type that accepts it.
func (c *checker) convert(x Expr, t *types.Type) Expr {
	x = asWanted(x, t)
	info := x.Info()
	relation := types.Relate(info.Type, t)
	if constant, ok := x.(*Const); ok && relation == types.Verified && c.verifyConst(constant, t) {
		relation = types.Fits
	}
	if relation == types.Fits {
		return x
	}
	return &Convert{Typed{info.Pos, t}, x, relation, c.blame}
}

// verifyConst reports a constant that fails its type. It is false if that takes CUE to tell.
func (c *checker) verifyConst(x *Const, t *types.Type) bool {
	if text, ok := x.Value.(string); ok && t.Present().Capacity > 0 && len(text) > t.Present().Capacity {
		c.fault(x.Pos, "shorten it, or raise the capacity", "%s", t.Present().Overflow(len(text)))
		return true
	}
	encoded, _ := json.Marshal(x.Value) // A constant is valid text or a finite number.
	described := t.Describe()
	_, err := described.CheckResult(encoded)
	if mismatch, ok := errors.AsType[*shape.Mismatch](err); ok {
		c.fault(x.Pos, "change the value, or its type in ael.cue", "%s", mismatch.Message)
	}
	return !described.NeedsCUE()
}

// verified adds the checks of the type that x was just made as.
func (c *checker) verified(x Expr) Expr {
	if info := x.Info(); info.Type.Narrow() {
		return &Convert{*info, x, types.Verified, c.blame}
	}
	return x
}
