package cuejudge

import (
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"

	"github.com/ael-lang/ael/core/project/cuetype"
)

// whole makes the check of judge.Check in this process, against the field T.
func whole(t *testing.T, source, data string, input bool) string {
	t.Helper()
	declared := cuecontext.New().CompileString(source, cue.Filename("ael.cue"), cue.InferBuiltins(true)).LookupPath(cue.ParsePath("T"))
	s, err := cuetype.Compile(declared)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	check := s.CheckResult
	if input {
		check = s.CheckInput
	}
	value, err := check([]byte(data))
	if err == nil && s.NeedsCUE() {
		value, err = Check(declared, s, value, input)
	}
	if err != nil {
		return err.Error()
	}
	return string(value)
}

type example struct{ source, data, want string }

func try(t *testing.T, input bool, examples []example) {
	t.Helper()
	for _, each := range examples {
		if each.want == "" {
			each.want = each.data
		}
		if got := whole(t, each.source, each.data, input); !strings.HasPrefix(got, each.want) {
			t.Errorf("%s with %s\n got %s\nwant %s", each.source, each.data, got, each.want)
		}
	}
}

func TestChecksAcrossFields(t *testing.T) {
	const (
		span   = `#S: {lo: int, hi: int & >=lo}, T: [...#S]`
		total  = `T: {parts: [...number], total: number & list.Sum(parts)}`
		hidden = `T: {a: float, b: float, _ordered: true & (a < b)}`
		either = `#A: {lo: int, hi: >lo}, #B: {name: string}, T: {id: int, #A | #B}`
		tree   = `#E: {id: int, {l: #E, r: #E} | {v: int}}, T: #E`
	)
	for _, input := range []bool{false, true} {
		try(t, input, []example{
			{span, `[{"lo":1,"hi":1}]`, ``},
			{span, `[{"lo":1,"hi":2},{"lo":5,"hi":2}]`, `[1].hi: invalid value 2 (out of bound >=5)`},
			{span, `[{"lo":9007199254740993,"hi":9007199254740992}]`, `[0].hi: invalid value 9007199254740992`},
			{total, `{"parts":[1.5,1.5],"total":3}`, ``},
			{total, `{"parts":[1,2],"total":3.0}`, ``},
			{total, `{"parts":[1,2],"total":4}`, `total: conflicting values`},
			{hidden, `{"a":1,"b":2}`, ``},
			{hidden, `{"a":2,"b":1.5}`, `fails the check _ordered: true & (a < b)`},
			{`T: {lo: *1 | int, hi: int & >=lo}`, `{"lo":-5,"hi":-2}`, ``},
			{`T: {lo?: int, hi: int & >=lo}`, `{"hi":1}`, `hi: cannot reference optional field`},
			{`T: {size: int, blob: bytes, _n: size & len(blob)}`, `{"size":2,"blob":"/wA="}`, ``},
			{`T: {size: int, blob: bytes, _n: size & len(blob)}`, `{"size":4,"blob":"/wA="}`, `fails the check _n`},
			{`T: {a: string, b: a}`, `{"a":"\\(x) \ud83d\ude00 \u0000","b":"\\(x) 😀 \u0000"}`, ``},
			{`T: int & math.MultipleOf(5)`, `7`, `invalid value 7 (does not satisfy math.MultipleOf(5))`},
			{`T: {a: number, b: >a}`, `{"a":1,"b":1e999999999}`, `b: the number is beyond the range`},
			{`T: matchN(1, [int, >5])`, `3`, ``},
			{`T: matchN(1, [int, >5])`, `7.5`, ``},
			{`T: matchN(1, [int, >5])`, `7`, `invalid value 7`},
			{`#N: matchN(0, [int]), T: {a: number & #N}`, `{"a":7.0}`, `a: invalid value 7`},
			{`T: matchIf(int, <5, _)`, `7`, `invalid value 7`},
			{`T: matchN(1, [{a!: int}, {a!: >5}])`, `{"a":7}`, `invalid value`},
			{either, `{"id":1,"lo":1,"hi":2}`, ``},
			{either, `{"id":1,"name":"x"}`, ``},
			{either, `{"id":1,"lo":3,"hi":2}`, `invalid value 2`},
			{tree, `{"id":1,"l":{"id":2,"v":1},"r":{"id":3,"v":2}}`, ``},
			{tree, `{"id":1,"l":{"id":2,"v":1}}`, `r: required field is missing`},
		})
	}
}

func TestUnificationSuppliesNothingToAResult(t *testing.T) {
	const status = `T: {ok: bool, if !ok {error: string}, if ok {code: 0}}`
	try(t, false, []example{
		{`T: {a: int, b: a + 1}`, `{"a":1}`, `b: required field is missing`},
		{`T: {a: *1 | int, b: a}`, `{"a":2}`, `b: required field is missing`},
		{`T: {a: number, if a > 0 {b: a}}`, `{"a":2}`, `b: required field is missing`},
		{`T: {a: bool, if a {b: [...int]}}`, `{"a":true}`, `b: required field is missing`},
		{`T: {a: bool, if a {b!: int}}`, `{"a":true}`, `b: required field is missing`},
		{`T: {a: int, b: *a | int}`, `{"a":1}`, ``},
		{status, `{"ok":true}`, `code: required field is missing`},
		{status, `{"ok":true,"code":0,"error":null}`, ``},
		{status, `{"ok":false,"error":null}`, `error: conflicting values`},
	})
}

func TestAnInputGetsTheDefaultsThatDependOnIt(t *testing.T) {
	const mode = `T: {mode: *"fast" | "exact", if mode == "exact" {digits: *6 | int}}`
	try(t, true, []example{
		{`T: {a: int, b: *a | int}`, `{"a":12345678901234567890}`, `{"a":12345678901234567890,"b":12345678901234567890}`},
		{`T: {a: number, b: *a | number}`, `{"a":2}`, `{"a":2,"b":2}`},
		{`T: {lo: int, hi: (*10 | int) & >=lo}`, `{"lo":1}`, `{"lo":1,"hi":10}`},
		{`T: {lo: int, hi: (*10 | int) & >=lo}`, `{"lo":11}`, `hi: required field is missing`},
		{mode, `{}`, `{"mode":"fast"}`},
		{mode, `{"mode":"exact"}`, `{"mode":"exact","digits":6}`},
		{mode, `{"mode":"exact","digits":2.0}`, `{"mode":"exact","digits":2}`},
		{mode, `{"digits":2}`, `digits: no such field`},
		{`T: {k: string, (k): int}`, `{"k":"x","x":1}`, ``},
		{`T: {k: string, (k): int}`, `{"k":"x","x":1,"y":1}`, `y: no such field`},
	})
}

func TestIdiomsOfCUEKeepTheirMeaning(t *testing.T) {
	const (
		oneOf    = `T: {a?: int, b?: int} & matchN(1, [{a!: _}, {b!: _}])`
		unless   = `T: {a?: int, b?: int, if a == _|_ {b!: int}}`
		among    = `T: {names: [...string], pick: or(names)}`
		template = `#Call: {input: {a: {b?: int}} | null}, c: #Call & {}, T: c.input`
		page     = `#Page: {#Item: _, items: [...#Item], next?: string}, T: #Page & {#Item: {id: int}}`
		shapes   = `#S: {kind: "dot"} | {kind: "box", w: >0}, T: #S & {kind: "box"}`
		nested   = `T: {k: bool, cfg: {a: int}, if k {cfg: b: int}}`
		elseIf   = `T: {n: int, if n > 0 {if n > 9 {big: true}}}`
		keyed    = `T: {[strings.MaxRunes(2)]: int, [=~"^a"]: >0}`
		quoted   = `T: {A="a-b": int, c: int & >A}`
		message  = `T: {a: int, if a > 5 {error("a is too large")}}`
		local    = `T: {#Id: =~"^x", id: #Id, lo: int, hi: >lo}`
	)
	try(t, false, []example{
		{oneOf, `{"a":1}`, ``}, {oneOf, `{"a":1,"b":1}`, `invalid value`}, {oneOf, `{}`, `invalid value`},
		{unless, `{"a":1}`, ``}, {unless, `{}`, `b: required field is missing`},
		{among, `{"names":["x","y"],"pick":"y"}`, ``}, {among, `{"names":["x","y"],"pick":"z"}`, `pick: conflicting`},
		{template, `{"a":{"b":1}}`, ``}, {template, `{"a":{"c":1}}`, `a.c: no such field`},
		{page, `{"items":[{"id":1}]}`, ``}, {page, `{"items":[{"id":"1"}]}`, `items[0].id: want int`}, {page, `{"items":[],"x":1}`, `x: no such field`},
		{shapes, `{"kind":"box","w":1}`, ``}, {shapes, `{"kind":"dot"}`, `kind: want "box"`},
		{nested, `{"k":false,"cfg":{"a":1}}`, ``}, {nested, `{"k":true,"cfg":{"a":1}}`, `cfg.b: required`}, {nested, `{"k":true,"cfg":{"a":1,"b":2}}`, ``},
		{elseIf, `{"n":1}`, ``}, {elseIf, `{"n":10}`, `big: required`},
		{keyed, `{"ab":1,"abc":0.5,"b":0}`, ``}, {keyed, `{"ab":0.5}`, `ab: want int`}, {keyed, `{"ab":0}`, `ab: 0 is not >0`},
		{quoted, `{"a-b":1,"c":2}`, ``}, {quoted, `{"a-b":1,"c":1}`, `c: invalid value`},
		{message, `{"a":1}`, ``}, {message, `{"a":6}`, `a is too large`},
		{local, `{"id":"y","lo":1,"hi":2}`, `id: "y" does not match`},
		{`T: {a: *"" | strings.MinRunes(3)}`, `{"a":""}`, ``},
		{`T: {a: *0 | int & >5}`, `{"a":0}`, ``},
		{`T: {a: int, _p: 5, b: <_p}`, `{"a":1,"b":5}`, `b: 5 is not <5`},
		{`T: {int, _unit: "cm"} & >0`, `0`, `0 is not >0`},
		{`T: list.Repeat([int], 2)`, `[1]`, `want 2 elements`},
		{`T: list.Contains(3)`, `[1]`, `invalid value`},
		{`T: time.Format("2006-01-02")`, `"2030-13-01"`, `invalid value`},
		{`T: time.Duration`, `"soon"`, `invalid value`},
		{`T: uuid.Valid`, `"x"`, `invalid value`},
		{`T: net.IPv4`, `"1.2.3.4"`, ``}, {`T: net.IPv4`, `"1.2.3"`, `invalid value`},
		{`T: float32`, `1e39`, `1e39 is not <=`},
		{`T: 'ab'`, `"YWI="`, ``}, {`T: 'ab'`, `"YWE="`, `conflicting`},
		{`T: 2.0 | 3.5`, `2`, ``},
		{`T: {a: "x", b: "\(a)y"}`, `{"a":"x","b":"xy"}`, ``},
	})
}

func TestTheSizeLimitsApplyToWhatOneCheckSpans(t *testing.T) {
	rows := `{"rows":[` + strings.Repeat(`{"pad":"`+strings.Repeat("x", 1<<20)+`","lo":1,"hi":2},`, 3) + `{"pad":"","lo":1,"hi":0}]}`
	for _, each := range []example{
		{`T: rows: [...{pad: string, lo: int, hi: >lo}] & list.MinItems(1)`, rows, `rows[3].hi: invalid value`},
		{`T: {rows: [...], _some: true & len(rows) < 9}`, rows, `it has 3145`},
		{`T: {n: int, xs: [...<n]}`, `{"n":2,"xs":[` + strings.Repeat("1,", mostEntries) + `1]}`, `a check that needs CUE spans no list`},
	} {
		if got := whole(t, each.source, each.data, true); !strings.HasPrefix(got, each.want) {
			t.Errorf("%s: got %.200s", each.source, got)
		}
	}
}
