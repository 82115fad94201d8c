package shape

import (
	"bytes"
	"flag"
	"math/big"
	"os"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// The command line, which is parsed later, can ask for others.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var someNumber = rapid.StringMatching(`-?(0|[1-3][0-2]{0,22})(\.[0-2]{1,4})?([eE][-+]?0?[0-9])?`)

func TestNumbersCompareAndTurnWholeAsFractionsDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := someNumber.Draw(t, "a"), someNumber.Draw(t, "b")
		exactA, _ := new(big.Rat).SetString(a)
		exactB, _ := new(big.Rat).SetString(b)
		x, y := parseDecimal([]byte(a)), parseDecimal([]byte(b))
		if got, want := x.compare(&y), exactA.Cmp(exactB); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
		whole, err := (&Shape{Kind: Int}).CheckInput([]byte(a))
		if (err == nil) != exactA.IsInt() || err == nil && string(whole) != exactA.Num().String() {
			t.Fatalf("got %s, %v", whole, err)
		}
	})
}

func TestDamagedJSONGetsTheVerdictOfAFullParser(t *testing.T) {
	shapes := []*Shape{{Kind: Any}, load(t, claimType), load(t, nestedChoice), load(t, `{'kind':'list','unique':true,'items':{'kind':'any'}}`)}
	samples := []string{
		`{"id": "C-1", "amount": 2.5, "items": [{"sku": "a \"long\" name that ends in a backslash \\", "qty": 3.0}, {"sku": "]"}]}`,
		`{"in": {"in": {"tag": "a"}, "tag": "b", "n": 1e1}, "tag": "a"}`,
		`[[], {}, [{"": null}], true, -1, ""]`,
	}
	rapid.Check(t, func(t *rapid.T) {
		data := []byte(rapid.SampledFrom(samples).Draw(t, "sample"))
		for range rapid.IntRange(0, 3).Draw(t, "edits") {
			at := rapid.IntRange(0, len(data)-1).Draw(t, "at")
			data = slices.Replace(data, at, at+rapid.IntRange(0, 1).Draw(t, "cut"), []byte(rapid.StringMatching(`[\[\]{}",:\\ 0.e\né]?`).Draw(t, "put"))...)
		}
		want, before := jsontext.Value(bytes.Clone(data)), string(data)
		valid := want.IsValid() && want.Compact() == nil
		for i, s := range shapes {
			got, err := s.CheckInput(data)
			if i == 0 && (err == nil) != valid || i == 0 && valid && string(got) != string(want) || err == nil && !jsontext.Value(got).IsValid() {
				t.Fatalf("%s gave %s, %v", data, got, err)
			}
		}
		if string(data) != before {
			t.Fatal("the caller's data was changed")
		}
	})
}

func TestTextStaysTextThroughPairs(t *testing.T) {
	s := load(t, `{'kind':'record','fields':[{'name':'a','shape':{'kind':'text'}}]}`)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), someNumber, rapid.SampledFrom([]string{"null", "true", `"a"`, "[]", "007", "a=b"})).Draw(t, "text")
		data, err := s.FromPairs(nil, []string{"a=" + text})
		var got map[string]string
		if err != nil || json.Unmarshal(data, &got) != nil || got["a"] != text {
			t.Fatalf("got %s, %v", data, err)
		}
	})
}
