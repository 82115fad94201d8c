package callproto

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// Describe makes the service of these calls or, if they are a host's edges, a service for each.
func Describe(calls []run.Callable) (*File, error) {
	b := builder{messages: map[string]*Message{}, typeNames: names{"calls": true}}
	if len(calls) > 0 && calls[0].Mode != "" {
		return b.edges(calls)
	}
	b.file.Package = CallsPackage
	methods := map[string]bool{}
	for _, call := range calls {
		method := &Method{Name: camel(call.Name), Call: call}
		for methods[method.Name] {
			method.Name += "_"
		}
		methods[method.Name] = true
		method.Request = b.root(call.Input, false, method.Name+"Request")
		method.Response = b.root(call.Result, true, method.Name+"Response")
		b.file.Methods = append(b.file.Methods, method)
	}
	b.file.Services = []*Service{{CallsService, callsComment, b.file.Methods}}
	return &b.file, b.fault
}

func (b *builder) edges(edges []run.Callable) (*File, error) {
	b.file.Package = EdgesPackage
	for _, edge := range edges {
		name := strings.TrimPrefix(edge.Name, run.EdgePrefix)
		method := &Method{Name: cmp.Or(map[string]string{"event": "Send", "stream": "Stream"}[edge.Mode], "Request"), Call: edge}
		method.Request, method.Response = b.root(edge.Input, false, name+"_value"), b.root(edge.Result, true, name+"_reply")
		b.file.Methods = append(b.file.Methods, method)
		b.file.Services = append(b.file.Services, &Service{name, fmt.Sprintf(edgeComment, edge.Mode, edge.Limits.Deadline), []*Method{method}})
	}
	return &b.file, b.fault
}

type builder struct {
	file      File
	messages  map[string]*Message
	typeNames names
	// result and defs belong to the input or result being described.
	result bool
	defs   map[string]*shape.Shape
	fault  error
}

// Boxed reports whether an input or a result travels as the one field of its
// message. Unlike in MCP, a choice of records does not.
func Boxed(s *shape.Shape) bool {
	return s != nil && slices.ContainsFunc(s.Alternatives(), func(option *shape.Shape) bool { return option.Kind != shape.Record })
}

func (b *builder) root(s *shape.Shape, result bool, name string) *Message {
	key := shape.InputField
	if b.result = result; result {
		key = shape.ResultField
	}
	if s == nil {
		s = s.AsObject(key)
	}
	if b.defs = s.Defs; Boxed(s) {
		return b.box(s, key, name)
	}
	return b.record(s, s.Alternatives(), name)
}

// message returns the one message for these shapes, and whether it is new.
func (b *builder) message(of []*shape.Shape, role, name string) (*Message, bool) {
	key := role
	for _, each := range of {
		bare := *each
		bare.Description, bare.Source, bare.Defs = "", "", nil
		text, _ := json.Marshal(&bare)
		key += string(text)
	}
	if strings.Contains(key, `"kind":"ref"`) {
		text, _ := json.Marshal(b.defs, json.Deterministic(true))
		key += string(text)
	}
	if strings.Contains(key, `"open":true`) {
		key += strconv.FormatBool(b.result)
	}
	if known := b.messages[key]; known != nil {
		return known, false
	}
	message := &Message{pkg: b.file.Package, Name: b.typeNames.unique(camel(name))}
	b.messages[key], b.file.Messages = message, append(b.file.Messages, message)
	return message, true
}

func (b *builder) box(s *shape.Shape, key, name string) *Message {
	// An input or a result has a message of its own, and not one named after another call.
	role := key
	if key == shape.InputField || key == shape.ResultField {
		role = name
	}
	message, isNew := b.message(distinct(s), role, name)
	if isNew {
		message.Box, message.Records = true, []*shape.Shape{{Kind: shape.Record, Fields: []shape.Field{{Name: key, Shape: s}}}}
		field := &Field{Name: key, Key: key, Number: ownField}
		message.Fields = []*Field{field}
		b.setType(field, s, message.Name)
	}
	return message
}

func (b *builder) record(s *shape.Shape, records []*shape.Shape, name string) *Message {
	role := ""
	if s.Name == "" && len(records) == 1 && s.Defs == nil && records[0].Name == "" {
		role = name
	}
	message, isNew := b.message(records, role, cmp.Or(s.Name, s.NonNull().Name, name))
	if !isNew {
		return message
	}
	message.Records = records
	if s.Name == "" {
		message.Comment = s.Description
	}
	taken := names{}
	for _, record := range records {
		for _, declared := range record.Fields {
			if !slices.ContainsFunc(message.Fields, func(field *Field) bool { return field.Key == declared.Name }) {
				b.addField(message, declared, taken)
			}
		}
	}
	for _, field := range message.Fields {
		if field.Label != Single && slices.ContainsFunc(records, func(r *shape.Shape) bool { return unsetIsNotEmpty(r.Field(field.Key)) }) {
			name := taken.unique(field.Name + "_is_empty")
			b.add(message, &Field{
				Name: name, Key: name, Number: number(field.Key + "=[]"), Type: Bool, Marks: field,
				Comment: fmt.Sprintf("Protobuf does not send an empty %s. This tells it from one that is not set.", field.Name),
			})
		}
	}
	if slices.ContainsFunc(records, func(r *shape.Shape) bool { return r.Rest != nil || r.PatternFields != nil || r.Open && b.result }) {
		name := taken.unique("other_fields")
		message.Others = &Field{Name: name, Key: name, Number: ownField, Comment: "The fields not named above, as a JSON object."}
		message.Fields = append(message.Fields, message.Others)
	}
	return message
}

// unsetIsNotEmpty holds for a list or a map that may be absent or null, or has a default with something in it.
func unsetIsNotEmpty(declared *shape.Field) bool {
	return declared != nil && (declared.Optional || len(declared.Default) > len("[]") || declared.Shape.Accepts([]byte("null")))
}

func (b *builder) add(message *Message, field *Field) {
	for _, other := range message.Fields {
		if other.Number == field.Number {
			b.fault = run.Problemf("", "the fields %q and %q of %s get the same protobuf number", other.Key, field.Key, message.Name).
				Hintf("rename the newer one: a field's number is a hash of its name")
		}
	}
	message.Fields = append(message.Fields, field)
}

func (b *builder) addField(message *Message, declared shape.Field, taken names) {
	field := &Field{Name: taken.unique(identifier(declared.Name)), Key: declared.Name, Number: number(declared.Name), Comment: declared.Shape.Description}
	b.add(message, field)
	var options []*shape.Shape
	for _, record := range message.Records {
		if own := record.Field(declared.Name); own != nil {
			options = append(options, own.Shape)
		}
	}
	s := &shape.Shape{Kind: shape.Union, Options: options}
	if len(options) == 1 {
		s = options[0]
	}
	b.setType(field, s, message.Name+camel(field.Name))
	if declared.Default != nil {
		field.Comment = strings.TrimSpace(fmt.Sprintf("%s\nIf not set: %s", field.Comment, declared.Default))
	}
}

func (b *builder) setType(field *Field, s *shape.Shape, name string) {
	if field.Label, s = labelOf(s); field.Label != Single {
		inner, _ := labelOf(s)
		if inner != Single || s.Accepts([]byte("null")) && typeOf(values(s)) != JSON {
			field.Type, field.Message = Nested, b.box(s, "value", name)
			return
		}
	}
	switch field.Type = typeOf(values(s)); field.Type {
	case Nested:
		field.Message = b.record(s, values(s), name)
	case JSON:
		field.Comment = strings.TrimSpace(field.Comment + "\nJSON text of the type " + s.String())
	}
}

// labelOf returns the type of the elements for a list or a map, and otherwise s.
func labelOf(s *shape.Shape) (Label, *shape.Shape) {
	options := values(s)
	if len(options) != 1 {
		return Single, s
	}
	switch only := options[0]; {
	case only.Kind == shape.List && only.Fixed():
		return Repeated, &shape.Shape{Kind: shape.Union, Options: only.Prefix}
	case only.Kind == shape.List && only.Prefix != nil:
		return Repeated, &shape.Shape{Kind: shape.Union, Options: append(slices.Clip(only.Prefix), only.Items)}
	case only.Kind == shape.List:
		return Repeated, only.Items
	case only.Kind == shape.Record && only.Fields == nil && only.PatternFields == nil && only.Rest != nil:
		return Map, only.Rest
	}
	return Single, s
}

func distinct(s *shape.Shape) (options []*shape.Shape) {
	for _, option := range s.Alternatives() {
		if !slices.Contains(options, option) {
			options = append(options, option)
		}
	}
	return options
}

// values are the alternatives other than null, which travels as a field that is not set.
func values(s *shape.Shape) []*shape.Shape {
	return slices.DeleteFunc(distinct(s), func(option *shape.Shape) bool { return option.Kind == shape.Null })
}

func typeOf(options []*shape.Shape) Type {
	all := func(kinds ...shape.Kind) bool {
		return len(options) > 0 && !slices.ContainsFunc(options, func(option *shape.Shape) bool { return !slices.Contains(kinds, option.Kind) })
	}
	switch {
	case all(shape.Bool):
		return Bool
	case all(shape.Int) && len(options) == 1 && needsUint64(options[0]):
		return Uint64
	case all(shape.Int):
		return Int64
	case all(shape.Int, shape.Number):
		return Double
	case all(shape.Text):
		return String
	case all(shape.Bytes):
		return Bytes
	case all(shape.Record):
		return Nested
	}
	return JSON
}

// needsUint64 is true of CUE's uint64, and not of a mere int & >=0, for which
// a negative value should reach the check and be refused there.
func needsUint64(s *shape.Shape) bool {
	return s.Accepts([]byte("9223372036854775808")) && !s.Accepts([]byte("18446744073709551616")) && !s.Accepts([]byte("-1"))
}
