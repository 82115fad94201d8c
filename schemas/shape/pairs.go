package shape

import (
	"bytes"
	"slices"
	"strings"
)

// FromPairs lays key=value pairs over base, which is JSON or empty. Dots in a
// key lead into records, and a repeated key makes a list. An input that is not
// a record is given as input=value. What comes back is not checked yet.
// The error is a *[Mismatch].
func (s *Shape) FromPairs(base []byte, pairs []string) ([]byte, error) {
	if len(pairs) == 0 {
		return base, nil
	}
	if len(base) > 0 {
		var err error
		if base, err = compact(bytes.TrimPrefix(base, []byte(byteOrderMark))); err != nil {
			return nil, err
		}
	}
	var root pairTree
	for _, pair := range pairs {
		key, text, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, Mismatchf("", "%s is not key=value", shorten(quote(pair))).Hintf("the input is %s", s.brief())
		}
		if mismatch := root.add(s, key, text); mismatch != nil {
			return nil, mismatch
		}
	}
	merged, mismatch := root.over(s, base)
	if mismatch != nil {
		return nil, mismatch
	}
	return merged, nil
}

// A pairTree holds what the pairs say about one value and those inside it.
type pairTree struct {
	name, path string
	shape      *Shape
	texts      []string
	fields     []*pairTree
}

func (t *pairTree) add(s *Shape, key, text string) *Mismatch {
	if !s.takes(Record) {
		if key != InputField {
			return s.AsObject(InputField).undeclared("", key)
		}
		t.texts = append(t.texts, text)
		return nil
	}
	for depth := 0; depth < MaxDepth; depth++ {
		name, rest, deeper := strings.Cut(key, ".")
		member := s.memberOfAny(name)
		// A name may have dots in it, as those of a map often do.
		if whole := s.memberOfAny(key); whole != nil && (member == nil || !member.takes(Record) || s.Field(key) != nil) {
			name, member, deeper = key, whole, false
		}
		if member == nil {
			return s.undeclared(t.path, name)
		}
		if t = t.field(name, member); !deeper {
			t.texts = append(t.texts, text)
			return nil
		}
		if !member.takes(Record) {
			return Mismatchf(t.path, "want %s, which has no field %s", member.Resolve().kindInWords(), shorten(quote(rest))).
				Hintf("give it whole, as %s=VALUE", t.path)
		}
		s, key = member, rest
	}
	return Mismatchf(t.path, "nested more than %d levels deep", MaxDepth).Hintf("flatten the value")
}

// memberOfAny is the type that any of the alternatives gives a field, or nil.
func (s *Shape) memberOfAny(name string) *Shape {
	var members []*Shape
	for _, option := range s.Alternatives() {
		if option.Kind == Any {
			return option
		}
		if member := option.Member(name); member != nil {
			members = append(members, member)
		}
	}
	switch len(members) {
	case 0:
		return nil
	case 1:
		return members[0]
	}
	return &Shape{Kind: Union, Options: members}
}

func (t *pairTree) field(name string, s *Shape) *pairTree {
	index := slices.IndexFunc(t.fields, func(field *pairTree) bool { return field.name == name })
	if index < 0 {
		index, t.fields = len(t.fields), append(t.fields, &pairTree{name: name, path: Join(t.path, name), shape: s})
	}
	return t.fields[index]
}

// over returns the value that the pairs make of base, which may be empty.
func (t *pairTree) over(s *Shape, base []byte) ([]byte, *Mismatch) {
	if t.texts != nil {
		var mismatch *Mismatch
		if base, mismatch = t.given(s); mismatch != nil || t.fields == nil {
			return base, mismatch
		}
	}
	if len(base) == 0 || base[0] == 'n' {
		base = []byte("{}")
	}
	if base[0] != '{' {
		return nil, Mismatchf(t.path, "want a record, got %s", shorten(base)).Hintf("key=value can only set the fields of a record")
	}
	var members [][]byte
	replaced := map[string][]byte{}
	for name, at := range entries(base, 0) {
		if slices.ContainsFunc(t.fields, func(field *pairTree) bool { return field.name == string(name) }) {
			replaced[string(name)] = valueAt(base, at)
		} else {
			members = append(members, member(string(name), valueAt(base, at)))
		}
	}
	for _, field := range t.fields {
		value, mismatch := field.over(field.shape, replaced[field.name])
		if mismatch != nil {
			return nil, mismatch
		}
		members = append(members, member(field.name, value))
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}

func member(name string, value []byte) []byte { return slices.Concat(quote(name), []byte(":"), value) }

func (t *pairTree) given(s *Shape) ([]byte, *Mismatch) {
	if len(t.texts) == 1 {
		return s.fromText(t.path, t.texts[0])
	}
	for _, option := range s.Alternatives() {
		switch option.Kind {
		case List:
			return option.listOf(t.path, t.texts)
		case Any:
			return (&Shape{Kind: List, Items: option}).listOf(t.path, t.texts)
		}
	}
	return nil, Mismatchf(t.path, "given %d times, but it is not a list", len(t.texts)).Hintf("give it once")
}
