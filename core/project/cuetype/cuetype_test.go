package cuetype

import (
	"fmt"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/schemas/shape"
)

// compile returns the shape of the field T, as it comes back from a cache.
func compile(t *testing.T, source string) (*shape.Shape, error) {
	t.Helper()
	root := cuecontext.New().CompileString(source, cue.Filename("ael.cue"), cue.InferBuiltins(true))
	compiled, err := Compile(root.LookupPath(cue.ParsePath("T")))
	if err != nil {
		return nil, err
	}
	stored, err := json.Marshal(compiled)
	if err != nil {
		t.Fatal(err)
	}
	var loaded shape.Shape
	if err := json.Unmarshal(stored, &loaded); err != nil {
		t.Fatal(err)
	}
	return &loaded, nil
}

func TestTypesThatTheTreeHoldsWhole(t *testing.T) {
	for source, want := range map[string]string{
		`T: _`:                               `_`,
		`T: float`:                           `number`,
		`T: bytes`:                           `bytes`,
		`T: uint8`:                           `int & >=0 & <=255`,
		`T: >=0 & <1.5 & !=1`:                `number & >=0 & <1.5 & !=1`,
		`limit: 5, T: int & <=(limit*2)`:     `int & <=10`,
		`T: =~"^a" & !~"b$"`:                 `string & =~"^a" & !~"b$"`,
		`T: "a" | "b" | 3 | null`:            `"a" | "b" | 3 | null`,
		`T: !=null & string`:                 `string`,
		`T: or(["a", "b"])`:                  `"a" | "b"`,
		`#K: "a" | "b" | "c", T: #K & !="b"`: `"a" | "c"`,
		`T: time.Time`:                       `string & time.Time`,
		`T: strings.MinRunes(1) & strings.HasPrefix("a.")`:                                   `string & =~"^a\\." & strings.MinRunes(1)`,
		`T: [...int] & list.MinItems(1) & list.UniqueItems`:                                  `[...int] & list.MinItems(1) & list.UniqueItems()`,
		`T: list.UniqueItems() & [...]`:                                                      `[..._] & list.UniqueItems()`,
		`T: [int, string]`:                                                                   `[int, string]`,
		`T: [int, ...string]`:                                                                `[int, ...string]`,
		`T: {[string]: int} & struct.MinFields(1)`:                                           `{[string]: int} & struct.MinFields(1)`,
		`T: {a!: int, b?: string, "c-d": bool, ...}`:                                         `{a: int, b?: string, "c-d": bool, ...}`,
		`T: {[=~"^x"]: int, a: string}`:                                                      `{a: string, [string & =~"^x"]: int}`,
		`T: {a: *1 | int, b: *"x" | "y", c: *[] | [...int], d: [...int], e: *null | string}`: `{a: *1 | int, b: *"x" | "y", c: *[] | [...int], d: [...int], e: *null | string}`,
		`#K: "a" | "b", T: {k: #K & (*"b" | _)}`:                                             `{k: "a" | *"b"}`,
		`#A: {a: int}, T: {#A, b: string}`:                                                   `{a: int, b: string}`,
		`#A: {a: int}, T: {#A}`:                                                              `{a: int}`,
		`#A: {a: int}, T: _ & #A & #A`:                                                       `{a: int}`,
		`#A: {a: int}, T: #A & {a: >0}`:                                                      `{a: int & >0}`,
		`T: close({a: int})`:                                                                 `{a: int}`,
		`T: {id: int} & ({a: int} | {b: int})`:                                               `{id: int, a: int} | {id: int, b: int}`,
		`#A: {a: int}, #B: {b: int}, T: {#A | #B}`:                                           `#A | #B`,
		`#Box: {#T: _, v: #T}, T: [#Box & {#T: int}, #Box & {#T: bool}]`:                     `[{v: int}, {v: bool}]`,
		`T: {for k in ["a", "b"] {(k): int}}`:                                                `{a: int, b: int}`,
		`#N: {kids: [...#N]}, T: #N`:                                                         `{kids: [...#N]}`,
		`#L: {next: #L | null}, T: #L`:                                                       `{next: #L | null}`,
		`#L: {next?: #L}, T: [...#L]`:                                                        `[...#L]`,
		`#E: {l: #E, r: #E} | number, T: #E`:                                                 `{l: #E, r: #E} | number`,
		`#J: int | [...#J] | {[string]: #J}, T: #J`:                                          `int | [...#J] | {[string]: #J}`,
		`#A: {b?: #B}, #B: {a: #A | null}, T: #A`:                                            `{b?: #B}`,
		`T: {a?: _|_, ...}`:                                                                  `{a?: _|_, ...}`,
	} {
		s, err := compile(t, source)
		if err != nil || s.String() != want || s.NeedsCUE() {
			t.Errorf("%s\n got %v (error %v, needs CUE %v)\nwant %s", source, s, err, s.NeedsCUE(), want)
		}
	}
}

func TestTypesThatNeedCUEKeepWhatTheTreeCanSay(t *testing.T) {
	for source, want := range map[string]string{
		`T: {min: int, max: int & >=min}`:                 `{min: int, max: int}`,
		`T: {min: *1 | int, max: int & >=min}`:            `{min: *1 | int, max: int}`,
		`T: {a: string, b: a}`:                            `{a: string, b: string}`,
		`T: {a: *1 | int, b: a + 1}`:                      `{a: *1 | int, b: _}`,
		`T: {a: int, b: *a | int}`:                        `{a: int, b?: int}`,
		`T: {a: int, b: int, _ok: true & (a < b)}`:        `{a: int, b: int}`,
		`T: {a: int, let twice = a * 2, b: int & <twice}`: `{a: int, b: int}`,
		`T: X={a: int, b: int & >X.a}`:                    `{a: int, b: int}`,
		`T: {n: int, xs: [...int & <n]}`:                  `{n: int, xs: [...int]}`,
		`T: {xs: [...int], ys: [for x in xs {x}]}`:        `{xs: [...int], ys: [..._]}`,
		`T: [Name=string]: {name: Name}`:                  `{[string]: {name: string}}`,
		`T: int & math.MultipleOf(5)`:                     `int`,
		`T: net.IPv4 & string`:                            `string`,
		`T: {k: "a" | "b", if k == "a" {x: int}}`:         `{k: "a" | "b", x?: int}`,
		`T: {k: *"a" | "b", if k == "a" {x: int}}`:        `{k: *"a" | "b", x?: int}`,
		`T: {k: *true | bool, x?: int, if k {x!: >0}}`:    `{k: *true | bool, x?: int}`,
		`#A: {a: int}, T: {k: bool, if k {#A}}`:           `{k: bool, a?: int}`,
		`T: {k: *"a" | string, (k): int}`:                 `{k: *"a" | string, ...}`,
		`#A: {next?: #A & {x: 1}, x: int}, T: #A`:         `{next?: {next?: _, x: 1}, x: int}`,
		`#R: {lo: int, hi: int & >lo}, T: [...#R]`:        `[...#R]`,
		`#R: {lo: int, hi: int & >lo}, T: #R | null`:      `#R | null`,
	} {
		s, err := compile(t, source)
		if err != nil || s.String() != want || !s.NeedsCUE() || s.Source != "T" {
			t.Errorf("%s\n got %v (error %v, needs CUE %v)\nwant %s", source, s, err, s.NeedsCUE(), want)
		}
	}
}

func TestFaultsInATypeHaveAPosition(t *testing.T) {
	for source, want := range map[string]string{
		`T: int & string`:                    `ael.cue:1:4: conflicting values`,
		`T: {a?: =~"(?=x)"}`:                 `ael.cue:1:5: error parsing regexp`,
		`#A: #B | int, #B: #A | bool, T: #A`: `ael.cue:1:1: this type is one of its own alternatives`,
	} {
		if _, err := compile(t, source); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", source, err, want)
		}
	}
}

func TestCommentsBecomeDescriptions(t *testing.T) {
	s, err := compile(t, `
// Where to send it.
#Address: {city: string}
// An order.
#Order: {
	// Its number.
	id: int
	qty: int // How many.
	to: #Address
	// Who pays.
	from: #Address
}
T: #Order
// Not about this type.
T: _
`)
	if err != nil {
		t.Fatal(err)
	}
	if s.Name != "Order" || s.Description != "An order." {
		t.Errorf("got name %q and description %q", s.Name, s.Description)
	}
	for name, want := range map[string]string{"id": "Its number.", "qty": "How many.", "to": "Where to send it.", "from": "Who pays."} {
		if got := s.Field(name).Shape.Description; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestATypeThatDoublesAtEachLevelIsRefused(t *testing.T) {
	source := "T: #A0\n#A40: int\n"
	for i := range 40 {
		source += fmt.Sprintf("#A%d: {l?: #A%d, r?: #A%[2]d}\n", i, i+1)
	}
	if _, err := compile(t, source); err == nil || !strings.Contains(err.Error(), "more than 100000 parts") {
		t.Errorf("got %v", err)
	}
}
