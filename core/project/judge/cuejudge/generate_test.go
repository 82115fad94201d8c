package cuejudge

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// A generated type is CUE text, and a way to draw JSON that is likely to fit it.
type generated struct {
	text string
	draw func(depth int) string
}

type generator struct {
	t           *rapid.T
	definitions []string
}

func (g *generator) pick(from ...string) string { return rapid.SampledFrom(from).Draw(g.t, "pick") }

// below is close to uniform, where rapid's own integers favour the small.
func (g *generator) below(n int) int { return int(rapid.Uint32().Draw(g.t, "n")*2654435761>>8) % n }

var (
	// No number is a whole one with a point: there ael and CUE differ on purpose.
	numbers = []string{"0", "1", "2", "3", "7", "-1", "2.5", "-0.5", "1e-3", "300", "9007199254740993"}
	texts   = []string{`""`, `"a"`, `"b"`, `"ab"`, `"ba"`, `"é"`, `"\u0061"`, `"abc"`}
	others  = []string{"null", "true", "false", "[]", "{}", "[1]", `{"a":1}`}
)

// value now and then draws something that has nothing to do with the type.
func (g *generator) value(of generated, depth int) string {
	if depth > 5 || g.below(25) == 1 {
		return g.pick(slices.Concat(numbers, texts, others)...)
	}
	return of.draw(depth + 1)
}

func (g *generator) any(depth int) generated {
	makers := []func(int) generated{g.scalar, g.record, g.record, g.list, g.union, g.named, g.both, g.recursive}
	if depth > 2 {
		return g.scalar(depth)
	}
	return makers[g.below(len(makers))](depth + 1)
}

func (g *generator) scalar(int) generated {
	from := func(values ...string) func(int) string { return func(int) string { return g.pick(values...) } }
	switch g.below(5) {
	case 0, 1:
		return generated{g.pick("int", "number", "uint8", "int & >0", ">=1 & <=3", "number & !=2", "<2.5", "(1 | 2 | 2.5)",
			"9007199254740993", ">9007199254740992", "(int | >2) & <=7", "int & math.MultipleOf(3)"), from(numbers...)}
	case 2, 3:
		return generated{g.pick("string", `=~"^a"`, `!~"b"`, `string & !=""`, `>"a"`, `("a" | "b")`, `"a"`,
			"strings.MinRunes(2)", "strings.MaxRunes(1)", `strings.HasSuffix("b")`), from(texts...)}
	}
	return generated{g.pick("bool", "true", "null", "_", "!=null", "(bool | null)"), from("true", "false", "null")}
}

func (g *generator) record(depth int) generated {
	var decls []string
	var draws []func(int) string
	add := func(name string, of generated, omitted int) {
		draws = append(draws, func(depth int) string {
			if g.below(12) < omitted {
				return ""
			}
			return fmt.Sprintf("%q:%s", name, g.value(of, depth))
		})
	}
	for _, name := range []string{"a", "b", "c"} {
		switch of := g.any(depth); g.below(8) {
		case 0, 1:
			decls = append(decls, name+g.pick(": ", "!: ")+of.text)
			add(name, of, 1)
		case 2, 3:
			decls = append(decls, name+"?: "+of.text)
			add(name, of, 6)
		case 4:
			decls = append(decls, name+": "+g.pick("*1 | int", `*"a" | "b"`, "*null | string", "*[1] | [...int]"))
			add(name, g.scalar(depth), 7)
		}
	}
	whole := generated{draw: func(int) string { return g.pick("1", "2", "3") }}
	switch extra := g.any(depth + 1); g.below(12) {
	case 0:
		decls = append(decls, `[=~"^x"]: `+extra.text)
		add("x1", extra, 3)
	case 1:
		decls = append(decls, "...")
		add("y", extra, 3)
	case 2:
		decls = append(decls, g.pick("lo: int", "lo: *2 | int"), g.pick("hi: int & >=lo", "hi: lo + 0", "hi?: <lo", "hi: int, _ok: true & (lo < hi)", "if lo > 1 {hi: >1}"))
		add("lo", whole, 2)
		add("hi", whole, 2)
	default:
		add("z", extra, 11)
	}
	text := "{" + strings.Join(decls, ", ") + "}"
	// CUE leaves the records inside close() open even in a definition, against its specification.
	if g.below(4) == 1 && !strings.ContainsAny(text[1:], "{_") {
		text = "close(" + text + ")"
	}
	return generated{text, func(depth int) string {
		var members []string
		for _, draw := range draws {
			members = append(members, draw(depth))
		}
		members = slices.DeleteFunc(members, func(member string) bool { return member == "" })
		return "{" + strings.Join(rapid.Permutation(members).Draw(g.t, "order"), ",") + "}"
	}}
}

func (g *generator) list(depth int) generated {
	first, rest := g.any(depth), g.any(depth)
	switch g.below(6) {
	case 0:
		return generated{"[" + first.text + ", " + g.pick("", "...") + rest.text + "]", func(depth int) string {
			return "[" + g.value(first, depth) + "," + g.value(rest, depth) + "]"
		}}
	case 1:
		return generated{"{[string]: " + rest.text + "}", func(depth int) string { return `{"k":` + g.value(rest, depth) + "}" }}
	}
	check := g.pick("", "", " & list.MinItems(1)", " & list.MaxItems(1)")
	if strings.Contains(rest.text, "|") || strings.ContainsAny(rest.text, "#_") {
		// Under a list's validator, CUE lets the options of a choice have each other's fields.
		check = ""
	}
	return generated{"([..." + rest.text + "]" + check + ")", func(depth int) string {
		elements := make([]string, g.below(3))
		for i := range elements {
			elements[i] = g.value(rest, depth)
		}
		return "[" + strings.Join(elements, ",") + "]"
	}}
}

func (g *generator) either(text string, a, b generated) generated {
	return generated{text, func(depth int) string { return []generated{a, b}[g.below(2)].draw(depth) }}
}

func (g *generator) union(depth int) generated {
	a, b := g.any(depth), g.any(depth)
	return g.either("("+a.text+" | "+b.text+")", a, b)
}

func (g *generator) define(of generated) generated { return g.defineAs(g.pick("#D", "#D", "_h"), of) }

func (g *generator) defineAs(prefix string, of generated) generated {
	name := fmt.Sprint(prefix, len(g.definitions))
	g.definitions = append(g.definitions, name+": "+of.text)
	return generated{name, of.draw}
}

func (g *generator) named(depth int) generated { return g.define(g.any(depth - 1)) }

// both extends a record, or a choice of records, by unification or by embedding.
func (g *generator) both(depth int) generated {
	base, form := g.record(depth), g.pick("(%s & {id?: int})", "{%s, id: int}", "(%s & {a?: number | {...} | [...]})")
	if g.below(2) == 1 {
		other := g.record(depth)
		if form[0] == '{' {
			// In an embedded choice of bare structs, CUE lets each option have the others' fields.
			base, other = g.defineAs("#D", base), g.defineAs("#D", other)
		}
		base = g.either("("+base.text+" | "+other.text+")", base, other)
	}
	if g.below(2) == 1 {
		base = g.define(base)
	}
	return generated{fmt.Sprintf(form, base.text), func(depth int) string {
		if record := base.draw(depth); record != "{}" && g.below(3) > 0 {
			return `{"id":1,` + record[1:]
		}
		return base.draw(depth)
	}}
}

func (g *generator) recursive(depth int) generated {
	leaf := g.any(depth + 1)
	name := fmt.Sprint("#R", len(g.definitions))
	g.definitions = append(g.definitions, fmt.Sprintf("%s: {v: %s, %s}", name, leaf.text, fmt.Sprintf(g.pick("next?: %s", "next: %s | null", "next?: null | %s"), name)))
	var self generated
	self = generated{name, func(depth int) string {
		next := "null"
		if g.below(2) == 1 {
			next = g.value(self, depth)
		}
		return `{"v":` + g.value(leaf, depth) + g.pick(`,"next":`+next, `,"next":`+next, "") + "}"
	}}
	return self
}
