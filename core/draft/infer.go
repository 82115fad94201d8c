package draft

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"

	"github.com/ael-lang/ael/schemas/shape"
)

// mostFields is how many names an object may have before they are taken for data.
const mostFields = 64

// infer gives the narrowest plain type of a valid JSON value.
func infer(value []byte) *shape.Shape {
	var seen observed
	seen.add(jsontext.NewDecoder(bytes.NewReader(value)))
	return seen.shape()
}

// observed sums up the values that were met at one place.
type observed struct {
	count, records int
	kinds          []shape.Kind
	items          *observed
	names          []string
	fields         map[string]*observed
}

func (o *observed) saw(kind shape.Kind) {
	if !slices.Contains(o.kinds, kind) {
		o.kinds = append(o.kinds, kind)
	}
}

func (o *observed) add(decoder *jsontext.Decoder) {
	o.count++
	token, _ := decoder.ReadToken()
	switch token.Kind() {
	case 'n':
		o.saw(shape.Null)
	case 't', 'f':
		o.saw(shape.Bool)
	case '"':
		o.saw(shape.Text)
	case '0':
		if strings.ContainsAny(token.String(), ".eE") {
			o.saw(shape.Number)
		} else {
			o.saw(shape.Int)
		}
	case '[':
		o.saw(shape.List)
		for more(decoder) {
			o.item().add(decoder)
		}
	case '{':
		o.saw(shape.Record)
		for o.records++; more(decoder); {
			name, _ := decoder.ReadToken()
			o.field(name.String()).add(decoder)
		}
	}
}

// more reads the end of a list or an object, if that is next.
func more(decoder *jsontext.Decoder) bool {
	if kind := decoder.PeekKind(); kind != ']' && kind != '}' && kind != 0 {
		return true
	}
	_, _ = decoder.ReadToken()
	return false
}

func (o *observed) item() *observed {
	if o.items == nil {
		o.items = &observed{}
	}
	return o.items
}

func (o *observed) field(name string) *observed {
	if o.fields[name] == nil {
		if o.fields == nil {
			o.fields = map[string]*observed{}
		}
		o.names, o.fields[name] = append(o.names, name), &observed{}
	}
	return o.fields[name]
}

// absorb adds what was met at another place.
func (o *observed) absorb(other *observed) {
	o.count, o.records = o.count+other.count, o.records+other.records
	for _, kind := range other.kinds {
		o.saw(kind)
	}
	if other.items != nil {
		o.item().absorb(other.items)
	}
	for _, name := range other.names {
		o.field(name).absorb(other.fields[name])
	}
}

func (o *observed) shape() *shape.Shape {
	// A null alone tells nothing of what else may stand there.
	if len(o.kinds) == 0 || slices.Equal(o.kinds, []shape.Kind{shape.Null}) {
		return &shape.Shape{Kind: shape.Any}
	}
	var options []*shape.Shape
	for _, kind := range o.kinds {
		switch {
		case kind == shape.Int && slices.Contains(o.kinds, shape.Number):
		case kind == shape.List:
			options = append(options, &shape.Shape{Kind: kind, Items: o.item().shape()})
		case kind == shape.Record:
			options = append(options, o.record())
		default:
			options = append(options, &shape.Shape{Kind: kind})
		}
	}
	if len(options) == 1 {
		return options[0]
	}
	return &shape.Shape{Kind: shape.Union, Options: options}
}

// record takes names that are many, or that are all numbers or dates, for data.
func (o *observed) record() *shape.Shape {
	record := &shape.Shape{Kind: shape.Record}
	isWord := func(name string) bool { return name == "" || name[0] < '0' || name[0] > '9' }
	// CUE composes the accents in a label, which then no longer matches.
	noLabel := func(name string) bool { return !norm.NFC.IsNormalString(name) }
	if len(o.names) > mostFields || !slices.ContainsFunc(o.names, isWord) || slices.ContainsFunc(o.names, noLabel) {
		var all observed
		for _, name := range o.names {
			all.absorb(o.fields[name])
		}
		record.Rest = all.shape()
		return record
	}
	for _, name := range o.names {
		field := o.fields[name]
		record.Fields = append(record.Fields, shape.Field{Name: name, Shape: field.shape(), Optional: field.count < o.records})
	}
	return record
}
