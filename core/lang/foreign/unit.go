package foreign

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/schemas/toolchain"
)

// A describer writes down a unit's signatures for a pack.
type describer struct {
	unit  *toolchain.Unit
	names map[*types.Type]string
}

func (d *describer) function(f *check.Function) {
	foreign := f.Syntax.Foreign
	described := toolchain.Function{Name: f.Name, Line: f.File.Source.Line(foreign.Pos), Body: foreign.Body}
	for _, param := range f.Params {
		described.Params = append(described.Params, toolchain.Field{Name: param.Name, Type: d.describe(param.Type, title(f.Name)+title(param.Name))})
	}
	if f.Result.Kind != types.Void {
		described.Result = d.describe(f.Result, title(f.Name)+"Result")
	}
	d.unit.Functions = append(d.unit.Functions, described)
}

// describe names a record that has no name after the place where it stands.
func (d *describer) describe(t *types.Type, place string) *toolchain.Type {
	switch t.Kind {
	case types.Optional:
		described := d.describe(t.Elem, place)
		described.Optional = true
		return described
	case types.List:
		return &toolchain.Type{Kind: "list", Elem: d.describe(t.Elem, cmp.Or(t.Name, place))}
	case types.Map:
		return &toolchain.Type{Kind: "map", Elem: d.describe(t.Elem, cmp.Or(t.Name, place))}
	case types.Record:
		return &toolchain.Type{Kind: "record", Name: d.record(t, cmp.Or(t.Name, place))}
	}
	return &toolchain.Type{Kind: t.Plain().Name}
}

func (d *describer) record(t *types.Type, wanted string) string {
	if name, known := d.names[t]; known {
		return name
	}
	wanted = toolchain.Word(wanted)
	name := wanted
	for n := 2; slices.ContainsFunc(d.unit.Records, func(r toolchain.Record) bool { return r.Name == name }); n++ {
		name = wanted + strconv.Itoa(n)
	}
	at := len(d.unit.Records)
	d.names[t], d.unit.Records = name, append(d.unit.Records, toolchain.Record{Name: name})
	for _, field := range t.Fields {
		described := toolchain.Field{Name: field.Name, Type: d.describe(field.Type, name+title(field.Name))}
		d.unit.Records[at].Fields = append(d.unit.Records[at].Fields, described)
	}
	return name
}

// title turns line_items into LineItems.
func title(name string) (joined string) {
	for word := range strings.FieldsFuncSeq(toolchain.Word(name), func(r rune) bool { return r == '_' }) {
		letters := []rune(word)
		joined += strings.ToUpper(string(letters[0])) + string(letters[1:])
	}
	return joined
}
