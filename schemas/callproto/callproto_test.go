package callproto

import (
	"strings"
	"testing"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

func record(names ...string) *shape.Shape {
	s := &shape.Shape{Kind: shape.Record}
	for _, name := range names {
		s.Fields = append(s.Fields, shape.Field{Name: name, Shape: &shape.Shape{Kind: shape.Int}})
	}
	return s
}

func text(t *testing.T, calls ...run.Callable) string {
	t.Helper()
	file, err := Describe(calls)
	if err != nil {
		t.Fatal(err)
	}
	return file.Text()
}

// Clients are compiled against these numbers, so the hash can never change.
func TestAFieldKeepsItsNumberWhateverStandsAroundIt(t *testing.T) {
	for _, input := range []*shape.Shape{record("id"), record("amount", "id"), record("id", "a", "z")} {
		if got := text(t, run.Callable{Name: "score", Input: input, Result: record()}); !strings.Contains(got, "optional int64 id = 389613344;") {
			t.Errorf("got\n%s", got)
		}
	}
}

func TestTwoFieldsWithOneNumberAreRefused(t *testing.T) {
	_, err := Describe([]run.Callable{{Name: "score", Input: record("costarring", "liquid"), Result: record()}})
	if err == nil || !strings.Contains(err.Error(), `"costarring" and "liquid"`) {
		t.Errorf("got %v", err)
	}
}

func TestNamesAreMadeFitAndKeptApart(t *testing.T) {
	claim, other := record("a"), record("b")
	claim.Name, other.Name = "Claim", "Claim"
	got := text(t,
		run.Callable{Name: "score_all", Input: claim, Result: claim},
		run.Callable{Name: "a_1", Input: other, Result: record("a-b", "a_b", "1st", "größe")},
		run.Callable{Name: "a1", Result: &shape.Shape{Kind: shape.Text}},
	)
	for _, want := range []string{
		"rpc ScoreAll(.ael.calls.Claim) returns (.ael.calls.Claim);", "rpc A_1(.ael.calls.Claim_2)", "rpc A1(",
		" a_b = ", " a_b_2 = ", " field_1st = ", `[json_name = "größe"]`, "optional string result = 1;",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}
