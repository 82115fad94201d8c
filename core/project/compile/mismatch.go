package compile

import (
	"cmp"
	"fmt"
	"strings"

	"cuelang.org/go/cue"

	"github.com/ael-lang/ael/schemas/shape"
)

func mismatch(n node, r rule) {
	data, choices := n.data(), r.choices()
	hint := cmp.Or(r.hint, "write "+r.wanted())
	if nearest := shape.Nearest(n.text(), choices); nearest != "" {
		hint = fmt.Sprintf("did you mean %q?", nearest)
	}
	if data.Kind() == cue.BytesKind {
		hint = "put text in double quotes; in CUE, single quotes make bytes"
	}
	if r.value.IncompleteKind()&data.Kind() != 0 && len(choices) == 0 {
		n.doubt("%s is not allowed here", describe(data)).hint("%s", hint)
		return
	}
	n.doubt("want %s, got %s", r.wanted(), describe(data)).hint("%s", hint)
}

func (r rule) choices() (choices []string) {
	for _, option := range r.alternatives() {
		if text, err := option.String(); err == nil {
			choices = append(choices, text)
		}
	}
	return choices
}

// wanted says what a rule takes, such as `"any" or a list`.
func (r rule) wanted() string {
	var words []string
	for _, option := range r.alternatives() {
		if option.IsConcrete() {
			words = append(words, describe(option))
		} else {
			words = append(words, kindName(option.IncompleteKind()))
		}
	}
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " or " + words[last]
	}
	return words[0]
}

func describe(value cue.Value) string {
	if text, err := value.String(); err == nil {
		return fmt.Sprintf("%.60q", text)
	}
	if kind := value.IncompleteKind(); kind == cue.StructKind || kind == cue.ListKind {
		return kindName(kind)
	}
	return fmt.Sprintf("%.100s", strings.Join(strings.Fields(fmt.Sprint(value)), " "))
}

func kindName(kind cue.Kind) string {
	switch kind {
	case cue.StringKind:
		return "text in quotes"
	case cue.IntKind:
		return "a whole number"
	case cue.BoolKind:
		return "true or false"
	case cue.ListKind:
		return "a list"
	case cue.StructKind:
		return "a struct"
	}
	return "a " + kind.String()
}
