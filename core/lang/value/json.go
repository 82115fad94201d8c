package value

import (
	"bytes"
	"encoding/base64"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/schemas/run"
)

// AppendJSON writes a value of type t. The caller charges for the text if it keeps it.
func (m *Meter) AppendJSON(out []byte, v Value, t *types.Type) []byte {
	return m.encode(out, v, t, 0)
}

func (m *Meter) encode(out []byte, v Value, t *types.Type, depth int) []byte {
	if len(out) > m.budget {
		m.measure(len(out))
	}
	if v.IsNone() {
		return append(out, "null"...)
	}
	switch t.Kind {
	case types.Optional:
		return m.encode(out, v, t.Elem, depth)
	case types.Bool:
		return strconv.AppendBool(out, v.Bool())
	case types.Int:
		return strconv.AppendInt(out, v.Int(), 10)
	case types.Float:
		return jsontext.AppendFloat(out, v.Float(), 64)
	case types.Text:
		return quote(out, v.Text())
	case types.Bytes:
		return append(base64.StdEncoding.AppendEncode(append(out, '"'), []byte(v.Text())), '"')
	case types.JSON:
		return append(out, v.Text()...)
	case types.List:
		m.descend(depth)
		out = append(out, '[')
		for _, item := range v.Items() {
			out = append(m.encode(out, item, t.Elem, depth+1), ',')
		}
		return closeWith(out, ']')
	case types.Map:
		return closeWith(m.encodeEntries(append(out, '{'), v, t.Elem, depth), '}')
	}
	m.descend(depth)
	out = append(out, '{')
	fields := v.Fields()
	for i, field := range t.Fields {
		if !field.Omittable || !fields[i].IsNone() {
			out = append(m.encode(append(quote(out, field.Name), ':'), fields[i], field.Type, depth+1), ',')
		}
	}
	if t.Rest != nil {
		out = m.encodeEntries(out, fields[len(t.Fields)], t.Rest, depth)
	}
	return closeWith(out, '}')
}

func (m *Meter) encodeEntries(out []byte, v Value, t *types.Type, depth int) []byte {
	m.descend(depth)
	for _, key := range v.Keys() {
		out = append(m.encode(append(quote(out, key), ':'), v.Entries()[key], t, depth+1), ',')
	}
	return out
}

func quote(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // It fails only for invalid UTF-8, which no text holds.
	return out
}

func closeWith(out []byte, closing byte) []byte {
	return append(bytes.TrimSuffix(out, []byte{','}), closing)
}

// FromJSON reads JSON that has passed the checks of t's shape. What the
// language cannot hold, such as an int past 64 bits, is thrown as outcome.
func (m *Meter) FromJSON(data []byte, t *types.Type, outcome run.Outcome) Value {
	defer func(building int) { m.building = building }(m.building)
	d := decoders.Get().(*decoder)
	d.meter, d.source, d.outcome = m, *bytes.NewBuffer(data), outcome
	d.in.Reset(&d.source, checkedAlready)
	v := d.value(t)
	d.meter, d.source = nil, bytes.Buffer{}
	decoders.Put(d)
	return v
}

// Making a decoder costs more than reading a small value does.
var decoders = sync.Pool{New: func() any { return new(decoder) }}

var checkedAlready = jsontext.AllowDuplicateNames(true)

type decoder struct {
	meter   *Meter
	source  bytes.Buffer
	in      jsontext.Decoder
	outcome run.Outcome
}

func (d *decoder) fail(format string, args ...any) {
	problem := run.Problemf(d.outcome, format, args...)
	for part := range d.in.StackPointer().Tokens() {
		if _, err := strconv.Atoi(part); err == nil {
			problem.Path += "[" + part + "]"
		} else {
			problem.Path = strings.TrimPrefix(problem.Path+"."+part, ".")
		}
	}
	if problem.Path != "" {
		problem.Message = problem.Path + ": " + problem.Message
	}
	panic(problem)
}

func (d *decoder) take(size int) {
	d.meter.Charge(size)
	d.meter.building += size
}

func (d *decoder) token(kinds string) jsontext.Token {
	token, err := d.in.ReadToken()
	if err != nil {
		d.fail("%v", err)
	}
	if !strings.ContainsRune(kinds, rune(token.Kind())) {
		d.fail("%.40s does not have the declared type", token)
	}
	return token
}

func (d *decoder) text(s string) Value {
	d.take(len(s))
	return Text(s)
}

func (d *decoder) value(t *types.Type) (v Value) {
	switch t.Kind {
	case types.Optional:
		if d.in.PeekKind() != 'n' {
			return d.value(t.Elem)
		}
		d.token("n")
		return None()
	case types.Bool:
		return Bool(d.token("tf").Bool())
	case types.Int:
		return d.integer(d.token("0").String())
	case types.Float:
		return d.float(d.token("0").String())
	case types.Text:
		v = d.text(d.token(`"`).String())
	case types.Bytes:
		data, err := base64.StdEncoding.DecodeString(d.token(`"`).String())
		if err != nil {
			d.fail("want base64: %v", err)
		}
		v = d.text(string(data))
	case types.JSON:
		raw, err := d.in.ReadValue()
		if raw = raw.Clone(); err != nil || raw.Compact() != nil {
			d.fail("this is not JSON")
		}
		return JSON(d.text(string(raw)))
	case types.List:
		v = d.list(t)
	default:
		return d.object(t)
	}
	if t.Capacity > 0 && v.Len() > t.Capacity {
		d.fail("%s", t.Overflow(v.Len()))
	}
	return v
}

func (d *decoder) integer(digits string) Value {
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return Int(n)
	}
	// A whole number may be written 3.0 or 3e2. The float keeps a vast exponent from big.Rat.
	if rough, _ := strconv.ParseFloat(digits, 64); rough == 0 {
		return Int(0)
	} else if math.Abs(rough) < 1e19 {
		if exact, ok := new(big.Rat).SetString(digits); ok && exact.IsInt() && exact.Num().IsInt64() {
			return Int(exact.Num().Int64())
		}
	}
	d.fail("%.40s does not fit in an int, which has 64 bits", digits)
	return Value{}
}

func (d *decoder) float(digits string) Value {
	f, err := strconv.ParseFloat(digits, 64)
	// A fraction is rounded, as everywhere. A whole number, which may be an id, must come out as it went in.
	if err != nil || math.Abs(f) >= 1<<53 && !strings.ContainsAny(digits, ".eE") &&
		strconv.FormatFloat(f, 'f', -1, 64) != digits && strconv.FormatFloat(f, 'f', 0, 64) != digits {
		d.fail("%.40s does not fit in a float without losing digits; declare it as int or string", digits)
	}
	return Float(f)
}

func (d *decoder) list(t *types.Type) Value {
	d.token("[")
	d.meter.descend(d.in.StackDepth())
	var items []Value
	for d.take(backingSize); d.in.PeekKind() != ']'; d.take(Size) {
		items = append(items, d.value(t.Elem))
	}
	d.token("]")
	return listOf(items)
}

func (d *decoder) object(t *types.Type) Value {
	d.token("{")
	d.meter.descend(d.in.StackDepth())
	var record, rest Value
	var fields []Value
	restType := t.Elem
	if t.Kind == types.Record {
		record, fields = d.meter.Record(t.Cells())
		d.meter.building += (t.Cells() + 1) * Size
		restType = t.Rest
	}
	seen := make([]bool, len(t.Fields))
	for d.in.PeekKind() != '}' {
		name := d.token(`"`).String()
		switch i := t.Field(name); {
		case i >= 0:
			fields[i], seen[i] = d.value(t.Fields[i].Type), true
		case restType != nil:
			d.take(len(name))
			if rest.Len() == 0 {
				d.meter.building += tableSize
			}
			rest = d.meter.Put(rest, name, d.value(restType))
			d.meter.building += entrySize
		default: // A result that is not a #Definition may hold more than it declares.
			if err := d.in.SkipValue(); err != nil {
				d.fail("%v", err)
			}
		}
	}
	d.token("}")
	if t.Kind == types.Map {
		return rest
	}
	for i := slices.Index(seen, false); i >= 0; i = slices.Index(seen, false) {
		fields[i], seen[i] = d.absent(t.Fields[i]), true
	}
	if t.Rest != nil {
		fields[len(t.Fields)] = rest
	}
	return record
}

func (d *decoder) absent(field types.Field) Value {
	if field.Default != nil {
		return d.meter.FromJSON(field.Default, field.Type, d.outcome)
	}
	if field.Type.Kind != types.Optional {
		d.fail("the field %s is missing", field.Name)
	}
	return None()
}
