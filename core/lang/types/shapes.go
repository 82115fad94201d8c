package types

import (
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/schemas/shape"
)

// A Universe gives each shape of a project one type.
type Universe struct {
	named map[string]*shape.Shape
	made  map[*shape.Shape]*Type
}

// NewUniverse takes the definitions of ael.cue.
func NewUniverse(named map[string]*shape.Shape) *Universe {
	return &Universe{named, map[*shape.Shape]*Type{}}
}

// Of returns the type of a shape.
func (u *Universe) Of(s *shape.Shape) *Type { return u.of(s, nil) }

// of is told which shapes it has entered since the last record.
func (u *Universe) of(s *shape.Shape, entered []*shape.Shape) *Type {
	s = s.Resolve()
	if definition := u.named[s.Name]; definition != nil && spelled(definition.Resolve()) == spelled(s) {
		s = definition.Resolve()
	}
	if t := u.made[s]; t != nil {
		return t
	}
	t := &Type{Kind: JSON, Name: s.Name, Shape: s, Checked: hasOwnChecks(s)}
	if slices.Contains(entered, s) { // Only a record may contain itself.
		t.Checked = true
		return t
	}
	entered = append(entered, s)
	switch {
	case s.Kind == shape.Union:
		u.union(t, entered)
	case s.Kind == shape.List:
		t.Kind, t.Elem = List, u.common(slices.Concat(s.Prefix, itemsOf(s)), entered)
	case s.Kind == shape.Record && len(s.Fields) == 0 && len(restOf(s)) > 0:
		t.Kind, t.Elem = Map, u.common(restOf(s), entered)
	case s.Kind == shape.Record:
		u.made[s], t.Kind = t, Record
		u.record(t)
	default:
		t.Kind = scalarKind(s)
	}
	u.made[s] = t
	return t
}

func spelled(s *shape.Shape) string {
	unnamed := *s
	unnamed.Name = ""
	return unnamed.String()
}

func hasOwnChecks(s *shape.Shape) bool {
	return len(s.Enum)+len(s.Bounds)+len(s.Patterns)+len(s.Prefix)+len(s.PatternFields)+s.MinLength > 0 ||
		s.Time || s.Unique || s.MaxLength != nil || s.Kind == shape.Null || s.Source != ""
}

func scalarKind(s *shape.Shape) Kind {
	switch s.Kind {
	case shape.Bool:
		return Bool
	case shape.Int:
		return Int
	case shape.Number:
		return Float
	case shape.Text:
		return Text
	case shape.Bytes:
		return Bytes
	}
	return JSON
}

// sharedKind is the one kind that can hold a value of any of the shapes.
func sharedKind(shapes []*shape.Shape) Kind {
	shared := JSON
	for i, s := range shapes {
		switch kind := scalarKind(s.Resolve()); {
		case i == 0 || kind == shared:
			shared = kind
		case min(kind, shared) == Int && max(kind, shared) == Float:
			shared = Float
		default:
			return JSON
		}
	}
	return shared
}

func itemsOf(s *shape.Shape) []*shape.Shape {
	if s.Fixed() {
		return nil
	}
	return []*shape.Shape{s.Items}
}

func restOf(s *shape.Shape) (shapes []*shape.Shape) {
	for _, pattern := range s.PatternFields {
		shapes = append(shapes, pattern.Shape)
	}
	if s.Rest != nil {
		shapes = append(shapes, s.Rest)
	}
	return shapes
}

// common is the type of the parts of a list or map, whose own shape checks them further.
func (u *Universe) common(shapes, entered []*shape.Shape) *Type {
	differs := func(s *shape.Shape) bool { return s.String() != shapes[0].String() }
	if len(shapes) > 0 && !slices.ContainsFunc(shapes[1:], differs) {
		return u.of(shapes[0], entered)
	}
	return (&Type{Kind: sharedKind(shapes)}).Plain()
}

func (u *Universe) union(t *Type, entered []*shape.Shape) {
	all := t.Shape.Alternatives()
	present := slices.DeleteFunc(slices.Clone(all), func(s *shape.Shape) bool { return s.Kind == shape.Null })
	switch {
	case len(present) == len(all):
		t.Kind, t.Checked = sharedKind(all), true
	case len(present) == 1:
		t.Kind, t.Elem = Optional, u.of(present[0], entered).Present()
	default:
		t.Kind, t.Elem = Optional, &Type{Kind: sharedKind(present), Shape: t.Shape, Checked: true}
	}
}

func (u *Universe) record(t *Type) {
	for _, field := range t.Shape.Fields {
		made := Field{Name: field.Name, Type: u.Of(field.Shape), Default: field.Default}
		if field.Optional && field.Default == nil {
			made.Type, made.Omittable = OptionalOf(made.Type), true
		}
		t.Fields = append(t.Fields, made)
	}
	if rest := restOf(t.Shape); len(rest) > 0 {
		t.Rest = JSONType
		t.Checked = t.Checked || rest[0].Kind != shape.Any
	}
}

// Cases lists the only values of a text type, or nil if they are not few.
func (t *Type) Cases() (cases []string) {
	if t.Kind != Text || t.Shape == nil {
		return nil
	}
	for _, option := range t.Shape.Alternatives() {
		if len(option.Enum) == 0 && option.Kind != shape.Null {
			return nil
		}
		for _, quoted := range option.Enum {
			var text string
			if json.Unmarshal(quoted, &text) == nil {
				cases = append(cases, text)
			}
		}
	}
	return cases
}

// Describe returns the shape of a data type, for channels and for checking JSON.
func (t *Type) Describe() *shape.Shape {
	if t.Shape != nil {
		return t.Shape
	}
	s := &shape.Shape{Kind: shape.Any}
	switch t.Kind {
	case Bool, Int, Float, Text, Bytes:
		s.Kind = [...]shape.Kind{Bool: shape.Bool, Int: shape.Int, Float: shape.Number, Text: shape.Text, Bytes: shape.Bytes}[t.Kind]
	case None, Void:
		s.Kind = shape.Null
	case Optional:
		s.Kind, s.Options = shape.Union, []*shape.Shape{t.Elem.Describe(), {Kind: shape.Null}}
	case List:
		s.Kind, s.Items = shape.List, t.Elem.Describe()
	case Map:
		s.Kind, s.Rest = shape.Record, t.Elem.Describe()
	case Record:
		s.Kind = shape.Record
		for _, field := range t.Fields {
			s.Fields = append(s.Fields, shape.Field{Name: field.Name, Shape: field.Type.Describe(), Optional: field.Omittable})
		}
	}
	// A shape counts a text's characters, so there this is only the looser of two checks.
	if t.Capacity > 0 && t.Kind != Bytes {
		s.MaxLength = &t.Capacity
	}
	return s
}

// NewField is a field of a record that the source spells out.
func NewField(name string, t *Type) Field {
	return Field{Name: name, Type: t, Omittable: t.Kind == Optional}
}
