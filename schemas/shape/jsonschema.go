package shape

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// SchemaOptions say what a JSON Schema is for.
type SchemaOptions struct {
	// Input describes what [Shape.CheckInput] takes. Otherwise it is a result.
	Input bool
	// Object makes the root an object, by the rule of [Shape.AsObject].
	Object bool
	// At is where the schema will stand in its document, such as "#" or
	// "#/components/schemas/Claim". Recursive types then use $ref, and are exact.
	// Without At there is no $ref, which some clients cannot follow: recursive
	// types are spelled out two levels deep, and below that take any value of their kind.
	At string
}

// JSONSchema describes the type in JSON Schema 2020-12, with definitions
// inlined. It accepts all that the type does. What JSON Schema cannot say is
// left to ael's own check.
func (s *Shape) JSONSchema(options SchemaOptions) jsontext.Value {
	switch {
	case options.Object && options.Input, s == nil:
		s = s.AsObject(InputField)
	case options.Object:
		s = s.AsObject(ResultField)
	}
	w := schemaWriter{SchemaOptions: options, defs: map[string]object{}}
	root := w.schema(s.Resolve())
	var defs object
	for _, name := range slices.Sorted(maps.Keys(w.defs)) {
		defs.set(name, w.defs[name].json())
	}
	if defs != nil {
		root.set("$defs", defs.json())
	}
	return root.json()
}

// An object is a JSON object that keeps the order of its members.
type object [][]byte

func (o *object) set(name string, value []byte) { *o = append(*o, member(name, value)) }

func (o object) json() []byte {
	return slices.Concat([]byte("{"), bytes.Join(o, []byte(",")), []byte("}"))
}

func array[T any](elements []T, encode func(T) []byte) []byte {
	encoded := make([][]byte, len(elements))
	for i, element := range elements {
		encoded[i] = encode(element)
	}
	return slices.Concat([]byte("["), bytes.Join(encoded, []byte(",")), []byte("]"))
}

type schemaWriter struct {
	SchemaOptions
	defs map[string]object
	// inlined counts the recursive types being spelled out.
	inlined int
}

func (w *schemaWriter) json(s *Shape) []byte { return w.schema(s).json() }

func (w *schemaWriter) schema(s *Shape) (o object) {
	if s.Kind == Ref {
		return w.reference(s)
	}
	if name := s.Kind.schemaType(); name != "" {
		o.set("type", quote(name))
	}
	unsaid := valueKeywords(&o, s)
	switch s.Kind {
	case Union:
		if len(s.Options) == 0 {
			o.set("not", []byte("{}"))
		} else {
			o.set("anyOf", array(s.Options, w.json))
		}
	case List:
		w.listKeywords(&o, s)
	case Record:
		w.recordKeywords(&o, s)
	}
	description := s.Description
	if unsaid != nil {
		description = strings.TrimSpace(description + "\nMust be " + strings.Join(unsaid, " & ") + ".")
	}
	if description != "" {
		o.set("description", quote(description))
	}
	return o
}

func (k Kind) schemaType() string {
	switch k {
	case Null, Number:
		return string(k)
	case Bool:
		return "boolean"
	case Int:
		return "integer"
	case Text, Bytes:
		return "string"
	case List:
		return "array"
	case Record:
		return "object"
	}
	return ""
}

func (w *schemaWriter) reference(s *Shape) (o object) {
	target := *s.Resolve()
	if s.Description != "" {
		target.Description = s.Description
	}
	switch {
	case w.At != "":
		if _, ok := w.defs[s.Name]; !ok {
			w.defs[s.Name] = nil
			w.defs[s.Name] = w.schema(s.Resolve())
		}
		o.set("$ref", quote(w.At+"/$defs/"+s.Name))
		if s.Description != "" {
			o.set("description", quote(s.Description))
		}
	case w.inlined < 2:
		w.inlined++
		o = w.schema(&target)
		w.inlined--
	default:
		if name := target.Kind.schemaType(); name != "" {
			o.set("type", quote(name))
		}
		if target.Kind == List {
			o.set("items", []byte("{}"))
		}
		o.set("description", quote("A "+s.Name+" again: "+target.briefTo(1)))
	}
	return o
}

// valueKeywords returns the checks that it has no keyword for.
func valueKeywords(o *object, s *Shape) (unsaid []string) {
	if s.Enum != nil {
		o.set("enum", array(s.Enum, func(value jsontext.Value) []byte { return value }))
	}
	// A keyword can be used once in an object, so repeats go under allOf.
	var more []object
	used := map[string]bool{}
	add := func(keyword string, value []byte) {
		if used[keyword] {
			more = append(more, object{member(keyword, value)})
		} else {
			o.set(keyword, value)
		}
		used[keyword] = true
	}
	for _, bound := range s.Bounds {
		switch {
		case bound.Op == "!=":
			add("not", object{member("const", bound.Value)}.json())
		case s.Kind == Text:
			unsaid = append(unsaid, bound.String())
		default:
			add(map[string]string{"<": "exclusiveMaximum", "<=": "maximum", ">": "exclusiveMinimum", ">=": "minimum"}[bound.Op], bound.Value)
		}
	}
	for _, pattern := range s.Patterns {
		switch {
		case !pattern.portable():
			unsaid = append(unsaid, pattern.String())
		case pattern.Not:
			add("not", object{member("pattern", quote(pattern.Text))}.json())
		default:
			add("pattern", quote(pattern.Text))
		}
	}
	if more != nil {
		o.set("allOf", array(more, object.json))
	}
	if s.Time {
		o.set("format", quote("date-time"))
	}
	if s.Kind == Bytes {
		o.set("contentEncoding", quote("base64"))
	}
	if s.Kind == Text {
		lengthKeywords(o, "Length", s.MinLength, s.MaxLength)
	}
	return unsaid
}

func lengthKeywords(o *object, unit string, least int, most *int) {
	if least > 0 {
		o.set("min"+unit, []byte(strconv.Itoa(least)))
	}
	if most != nil {
		o.set("max"+unit, []byte(strconv.Itoa(*most)))
	}
}

func (w *schemaWriter) listKeywords(o *object, s *Shape) {
	items := s.Items
	if s.Prefix != nil {
		o.set("prefixItems", array(s.Prefix, w.json))
		// Clients on an older draft skip prefixItems, and apply items to every element.
		if w.At == "" && !s.Fixed() {
			items = &Shape{Kind: Union, Options: append(slices.Clip(s.Prefix), items)}
		} else if s.Fixed() {
			items = &Shape{Kind: Any}
		}
	}
	o.set("items", w.json(items))
	lengthKeywords(o, "Items", max(s.MinLength, len(s.Prefix)), s.MaxLength)
	if s.Unique {
		o.set("uniqueItems", []byte("true"))
	}
}

func (w *schemaWriter) recordKeywords(o *object, s *Shape) {
	var properties object
	var required []string
	least := s.MinLength
	for _, field := range s.Fields {
		var property object
		if w.Input || !field.Conditional {
			property = w.schema(field.Shape)
		}
		if field.Default != nil {
			property.set("default", field.Default)
			least--
		}
		if field.Required() {
			required = append(required, field.Name)
		}
		properties.set(field.Name, property.json())
	}
	o.set("properties", properties.json())
	if required != nil {
		o.set("required", array(required, func(name string) []byte { return quote(name) }))
	}
	if exact := w.patternProperties(o, s); exact && s.Rest != nil {
		o.set("additionalProperties", w.json(s.Rest))
	} else if exact && (w.Input || !s.Open) {
		o.set("additionalProperties", []byte("false"))
	}
	lengthKeywords(o, "Properties", least, s.MaxLength)
}

// patternProperties reports whether it could say all of the record's pattern fields.
func (w *schemaWriter) patternProperties(o *object, s *Shape) bool {
	var patterns object
	used := map[string]bool{}
	for _, field := range s.PatternFields {
		key := field.Key
		if len(key.Patterns) != 1 || len(key.checks()) != 1 || key.Patterns[0].Not || !key.Patterns[0].portable() || used[key.Patterns[0].Text] {
			return false
		}
		used[key.Patterns[0].Text] = true
		patterns.set(key.Patterns[0].Text, w.json(field.Shape))
	}
	if patterns != nil {
		o.set("patternProperties", patterns.json())
	}
	return true
}
