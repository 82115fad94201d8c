package shape

import (
	"strings"
	"testing"
)

func TestJSONSchemaSaysWhatTheCheckDoes(t *testing.T) {
	claim := load(t, claimType)
	want := `{"type":"object","properties":{"id":{"type":"string","pattern":"^C-[0-9]+$"},"amount":{"type":"number","minimum":0},` +
		`"region":{"type":"string","enum":["europe","us"],"default":"europe"},"items":{"type":"array","items":{"type":"object","properties":` +
		`{"sku":{"type":"string"},"qty":{"type":"integer","exclusiveMinimum":0,"default":1}},"required":["sku"],"additionalProperties":false}}},` +
		`"required":["id","amount"],"additionalProperties":false}`
	if got := string(claim.JSONSchema(SchemaOptions{Input: true, Object: true})); got != want {
		t.Errorf("got %s", got)
	}
	if got := string(claim.JSONSchema(SchemaOptions{})); got != strings.Replace(want, `,"additionalProperties":false`, "", 1) {
		t.Errorf("the items of a result are open, but got %s", got)
	}
}

func TestARecursiveTypeUsesReferencesOnlyWhereTheyAreWanted(t *testing.T) {
	s := load(t, nestedChoice)
	flat := s.JSONSchema(SchemaOptions{Input: true, Object: true})
	if !flat.IsValid() || strings.Contains(string(flat), "$") || !strings.HasPrefix(string(flat), `{"type":"object","properties":{"input":{"anyOf"`) {
		t.Errorf("got %s", flat)
	}
	if exact := string(s.JSONSchema(SchemaOptions{At: "#/x"})); !strings.Contains(exact, `{"$ref":"#/x/$defs/E"}`) || !strings.Contains(exact, `"$defs":{"E":`) {
		t.Errorf("got %s", exact)
	}
}

func TestOnlyPatternsThatJavaScriptReadsAlikeArePublished(t *testing.T) {
	for text, want := range map[string]bool{
		`^[a-z_\-]{1,3}(?:\.\d+|x)*$`: true, `^[\w.-]+@\(?$`: true, `[^/]+`: true,
		`(?i)a`: false, `(?P<n>a)`: false, `\pL`: false, `[[:alpha:]]`: false, `a\z`: false, `a\-b`: false, `a{`: false, `a]`: false, `[\w-.]`: false, `[^]a]`: false,
	} {
		schema := string((&Shape{Kind: Text, Patterns: []*Pattern{{Text: text}}}).JSONSchema(SchemaOptions{}))
		if strings.Contains(schema, `"pattern"`) != want || strings.Contains(schema, "Must be") == want {
			t.Errorf("%s: got %s", text, schema)
		}
	}
}

func TestWhatIsNotARecordTravelsInsideOne(t *testing.T) {
	list, claim := load(t, `{'kind':'list','items':{'kind':'int'}}`), load(t, claimType)
	for _, each := range []struct {
		shape        *Shape
		object, want string
	}{
		{list, `{ "\u0069nput": [9007199254740993] }`, `[9007199254740993]`},
		{list, `{"inptu":[]}`, `inptu: no such field; did you mean "input"?`},
		{claim, `null`, `{}`},
		{nil, `{}`, ``},
		{nil, `{"a":1}`, `a: no such field; leave it out: this record has no fields`},
	} {
		if got := outcome(each.shape.UnwrapInput([]byte(each.object))); got != each.want {
			t.Errorf("%s: got %s", each.object, got)
		}
	}
	if got := string(list.WrapResult([]byte(`[1]`))) + string(claim.WrapResult([]byte(`{}`))); got != `{"result":[1]}{}` {
		t.Errorf("got %s", got)
	}
}
