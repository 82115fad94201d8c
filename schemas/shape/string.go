package shape

import (
	"fmt"
	"slices"
	"strings"
)

// String is a short text in the manner of CUE. A record or union inside it
// that has a name is shown by that name.
func (s *Shape) String() string {
	if s == nil {
		return "none"
	}
	return s.Resolve().spell((*Shape).Named)
}

// Named is the name of a record's or a union's definition, and otherwise [Shape.String].
func (s *Shape) Named() string {
	if s != nil && s.Name != "" && (s.Kind == Record || s.Kind == Union || s.Kind == Ref) {
		return "#" + s.Name
	}
	return s.String()
}

// brief is for those who cannot see the definitions, so it spells out two levels.
func (s *Shape) brief() string { return s.briefTo(2) }

func (s *Shape) briefTo(depth int) string {
	s = s.Resolve()
	switch {
	case s.Kind == Union:
	case depth == 0 && s.Kind == Record:
		return "{…}"
	case depth == 0 && s.Kind == List:
		return "[…]"
	default:
		depth--
	}
	return s.spell(func(inner *Shape) string { return inner.briefTo(depth) })
}

func (s *Shape) spell(inner func(*Shape) string) string {
	var parts []string
	for _, value := range s.Enum {
		parts = append(parts, string(value))
	}
	for _, option := range s.Options {
		parts = append(parts, inner(option))
	}
	if parts != nil {
		return strings.Join(parts, " | ")
	}
	switch s.Kind {
	case Record:
		parts = []string{s.spellRecord(inner)}
	case List:
		parts = []string{s.spellList(inner)}
	default:
		parts = []string{s.kindInWords()}
	}
	return strings.Join(append(parts, s.checks()...), " & ")
}

func (s *Shape) spellRecord(inner func(*Shape) string) string {
	var parts []string
	for _, field := range s.Fields {
		name, text := label(field.Name), inner(field.Shape)
		if field.Optional {
			name += "?"
		}
		if field.Default != nil {
			text = withDefault(text, string(field.Default))
		}
		parts = append(parts, name+": "+text)
	}
	for _, pattern := range s.PatternFields {
		parts = append(parts, "["+inner(pattern.Key)+"]: "+inner(pattern.Shape))
	}
	if s.Rest != nil && s.Rest.Kind == Any {
		parts = append(parts, "...")
	} else if s.Rest != nil {
		parts = append(parts, "[string]: "+inner(s.Rest))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// withDefault marks the option that is the default, or else adds it.
func withDefault(text, value string) string {
	options := strings.Split(text, " | ")
	if at := slices.Index(options, value); at >= 0 && !strings.ContainsAny(text, "{[") {
		options[at] = "*" + value
		return strings.Join(options, " | ")
	}
	return "*" + value + " | " + text
}

func (s *Shape) spellList(inner func(*Shape) string) string {
	var parts []string
	for _, element := range s.Prefix {
		parts = append(parts, inner(element))
	}
	if !s.Fixed() {
		parts = append(parts, "..."+inner(s.Items))
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// Fixed reports whether a list has no elements beyond its Prefix.
func (s *Shape) Fixed() bool {
	return s.Kind == List && s.MaxLength != nil && *s.MaxLength == len(s.Prefix)
}

func (s *Shape) checks() (checks []string) {
	for _, bound := range s.Bounds {
		checks = append(checks, bound.String())
	}
	for _, pattern := range s.Patterns {
		checks = append(checks, pattern.String())
	}
	if s.Time {
		checks = append(checks, "time.Time")
	}
	validator := map[Kind]string{Text: "strings.%sRunes(%d)", List: "list.%sItems(%d)", Record: "struct.%sFields(%d)"}[s.Kind]
	if s.MinLength > 0 {
		checks = append(checks, fmt.Sprintf(validator, "Min", s.MinLength))
	}
	if s.MaxLength != nil && !s.Fixed() {
		checks = append(checks, fmt.Sprintf(validator, "Max", *s.MaxLength))
	}
	if s.Unique {
		checks = append(checks, "list.UniqueItems()")
	}
	return checks
}

func (b Bound) String() string { return b.Op + string(b.Value) }

func (s *Shape) kindInWords() string {
	switch {
	case s.Kind == Union && len(s.Options) == 0:
		return "_|_"
	case s.Kind == Union:
		var words []string
		for _, option := range s.Alternatives() {
			if word := option.kindInWords(); len(words) == 0 || word != words[len(words)-1] {
				words = append(words, word)
			}
		}
		return strings.Join(words, " | ")
	case s.Enum != nil:
		return s.brief()
	case s.Kind == Any:
		return "_"
	case s.Kind == Text:
		return "string"
	case s.Kind == List, s.Kind == Record:
		return "a " + string(s.Kind)
	}
	return string(s.Kind)
}

func (s *Shape) lengthInWords() string {
	count := func(n int) string {
		unit := map[Kind]string{Text: "character", List: "element", Record: "field"}[s.Kind]
		if n != 1 {
			unit += "s"
		}
		return fmt.Sprintf("%d %s", n, unit)
	}
	switch least := max(s.MinLength, len(s.Prefix)); {
	case s.MaxLength == nil:
		return "at least " + count(least)
	case *s.MaxLength == least:
		return count(least)
	case least == 0:
		return "at most " + count(*s.MaxLength)
	default:
		return fmt.Sprintf("%d to %s", least, count(*s.MaxLength))
	}
}
