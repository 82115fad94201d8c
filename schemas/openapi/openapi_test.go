package openapi

import (
	"bytes"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

func at(value any, pointer string) any {
	for name := range strings.SplitSeq(pointer, "/") {
		members, _ := value.(map[string]any)
		value = members[name]
	}
	return value
}

func TestEveryReferenceLeadsSomewhere(t *testing.T) {
	var tree shape.Shape
	if err := json.Unmarshal([]byte(`{"kind":"ref","name":"Tree","defs":{"Tree":{"kind":"record","fields":[
		{"name":"id","shape":{"kind":"int","bounds":[{"op":"<=","value":9223372036854775807}]}},
		{"name":"below","shape":{"kind":"list","items":{"kind":"ref","name":"Tree"}}}]}}}`), &tree); err != nil {
		t.Fatal(err)
	}
	text, err := Document("forest", "1.0.0", []run.Callable{{Name: "grow", Input: &tree, Result: &tree}, {Name: "rest", Result: &shape.Shape{Kind: shape.Text}}})
	var document any
	if err != nil || json.Unmarshal(text, &document) != nil {
		t.Fatal(err)
	}
	for _, found := range regexp.MustCompile(`"\$ref": "#/([^"]*)"`).FindAllSubmatch(text, -1) {
		if at(document, string(found[1])) == nil {
			t.Errorf("nothing is at %s", found[1])
		}
	}
	for _, want := range []string{`"#/components/schemas/grow_input/$defs/Tree"`, `"maximum": 9223372036854775807`, `"/v1/calls/rest"`} {
		if !bytes.Contains(text, []byte(want)) {
			t.Errorf("it lacks %s", want)
		}
	}
}

func TestTheCommonTypesHaveEveryFieldThatIsSent(t *testing.T) {
	var document any
	if err := json.Unmarshal(common, &document); err != nil {
		t.Fatal(err)
	}
	for _, sent := range []any{run.Envelope{}, run.Problem{}, run.Stream{}, run.Report{}, run.TokenCount{}} {
		of := reflect.TypeOf(sent)
		for field := range of.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			// Files and what was spent pass only between a worker and the core.
			if field.IsExported() && name != "-" && name != "files" && name != "spent" && at(document, "components/schemas/"+of.Name()+"/properties/"+name) == nil {
				t.Errorf("common.json lacks %s.%s", of.Name(), name)
			}
		}
	}
}
