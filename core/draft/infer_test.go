package draft

import (
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/ael-lang/ael/core/project/cuetype"
)

func TestTypesFromSamples(t *testing.T) {
	for sample, want := range map[string]string{
		`[1, 2]`:                          `[...int]`,
		`[1, 2.5, null]`:                  `[...(number | null)]`,
		`{"a": null, "b": [], "c": {}}`:   `{a: _, b: [...], c: {...}}`,
		`[{"a": 1}, {"a": 2, "b": "x"}]`:  `[...{a: int, b?: string}]`,
		`{"2030-01": 1, "2030-02": 1.5}`:  `{[string]: number}`,
		`{"int": 1, "_id": 2, "a b": ""}`: `{"int": int, "_id": int, "a b": string}`,
	} {
		if got := typeText(infer([]byte(sample))); got != want {
			t.Errorf("%s: got %s, want %s", sample, got, want)
		}
	}
}

func values(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Int().AsAny(), rapid.Float64Range(-9, 9).AsAny(), rapid.String().AsAny()}
	if depth > 0 {
		names := rapid.OneOf(rapid.String(), rapid.SampledFrom(strings.Fields(`a b 1 int string number bool null true if for let _ _a #A \( "`)))
		kinds = append(kinds, rapid.SliceOfN(values(depth-1), 0, 4).AsAny(), rapid.MapOfN(names, values(depth-1), 0, 4).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func TestTheTypeOfASampleAcceptsIt(t *testing.T) {
	for seed := range 500 {
		sample, err := json.Marshal(rapid.SliceOfN(values(3), 1, 4).Example(seed), json.Deterministic(true))
		if err != nil {
			t.Fatal(err)
		}
		text := typeText(infer(sample))
		compiled, err := cuetype.Compile(cuecontext.New().CompileString("input: " + text).LookupPath(cue.ParsePath("input")))
		if err == nil {
			_, err = compiled.CheckInput(sample)
		}
		if err != nil {
			t.Fatalf("%s\n%s\n%v", sample, text, err)
		}
	}
}
