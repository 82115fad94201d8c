package main

import (
	"bytes"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/ael-lang/ael/schemas/callproto"
)

const regenerate = "make the client again from `ael export proto`"

// split sorts a message's values by field. Packed ones stay packed.
func (r *requestReader) split(m *callproto.Message, data []byte) [][][]byte {
	values := make([][][]byte, len(m.Fields))
	for len(data) > 0 {
		number, kind, tagSize := protowire.ConsumeTag(data)
		index := slices.IndexFunc(m.Fields, func(field *callproto.Field) bool { return field.Number == int32(number) })
		if tagSize < 0 || index < 0 {
			r.fail(regenerate, "the message has a field, number %d, that its type does not", number)
			return nil
		}
		field := m.Fields[index]
		value, rest, ok := cutValue(kind, data[tagSize:])
		ok = ok && (kind == wireType(field) || kind == protowire.BytesType && field.Label == callproto.Repeated)
		values[index] = append(values[index], value)
		if data = rest; !ok {
			r.fail(regenerate, "the field %s is cut short, or is not sent as %s", field.Name, field.TypeName())
			return nil
		}
	}
	return values
}

func wireType(field *callproto.Field) protowire.Type {
	switch {
	case field.Label == callproto.Map:
	case field.Type == callproto.Double:
		return protowire.Fixed64Type
	case field.Type == callproto.Bool, field.Type == callproto.Int64, field.Type == callproto.Uint64:
		return protowire.VarintType
	}
	return protowire.BytesType
}

func cutValue(kind protowire.Type, data []byte) (value, rest []byte, ok bool) {
	size := -1
	switch kind {
	case protowire.BytesType:
		value, size = protowire.ConsumeBytes(data)
	case protowire.VarintType, protowire.Fixed64Type:
		size = protowire.ConsumeFieldValue(1, kind, data)
		value = data[:max(size, 0)]
	}
	return value, data[max(size, 0):], size >= 0
}

// merged is protobuf's rule for a field sent more than once: messages add up, and of others the last wins.
func merged(field *callproto.Field, values [][]byte) []byte {
	switch {
	case len(values) == 0:
		return nil
	case len(values) > 1 && field.Type == callproto.Nested:
		return bytes.Join(values, nil)
	}
	return values[len(values)-1]
}
