package value

// A list, map or record has one word of its own. It holds the meter's mark, and this bit.
const aloneBit = 1 << 63

// word is nil for any other value, and for an empty list or map.
func (v Value) word() *uint64 {
	switch {
	case v.pointer == nil:
	case v.is(listTag):
		return &(*backing)(v.pointer).mark
	case v.is(mapTag):
		return &(*table)(v.pointer).mark
	case v.is(recordTag):
		return &(*Value)(v.pointer).bits
	}
	return nil
}

// Alone says that v is held only by the list, map or record that it was read from.
// It means something only if the reader alone holds that one.
func (v Value) Alone() bool {
	word := v.word()
	return word != nil && *word&aloneBit != 0
}

// SetAlone is true only for a new copy. It is set to false whenever a value is given to a
// holder that may be changed in place, or is read out of one.
func (v Value) SetAlone(alone bool) Value {
	if word := v.word(); word != nil {
		if *word &^= aloneBit; alone {
			*word |= aloneBit
		}
	}
	return v
}
