// Package value holds the values of a running program, and meters their memory.
//
// A value never changes once a second holder can see it. Errors are thrown as
// a panic with a *run.Problem, which the evaluator turns into an outcome.
//
// This is the only package of the language that uses unsafe. Every pointer
// is followed only after its tag was compared.
package value

import (
	"math"
	"unsafe"
)

// A Value is two words, so that a number or a text needs no allocation.
// The zero Value is 0, false, "", or an empty list or map.
type Value struct {
	// bits is a number, or, beside a pointer, a tag and a length.
	bits    uint64
	pointer unsafe.Pointer
}

// Size is what one Value takes.
const Size = 16

const (
	textTag uint64 = (iota + 1) << 56
	listTag
	recordTag
	mapTag
	noneTag
	tagMask uint64 = 0xff << 56
	// jsonBit is set in a text that is a value of the type json.
	jsonBit    = 1 << 55
	lengthMask = jsonBit - 1
)

var noneTarget byte

// None is the absent value. A present one is stored as it is.
func None() Value { return Value{noneTag, unsafe.Pointer(&noneTarget)} }

// IsNone says whether v is absent.
func (v Value) IsNone() bool { return v.pointer == unsafe.Pointer(&noneTarget) }

// Int makes an int.
func Int(n int64) Value { return Value{bits: uint64(n)} }

// Int reads an int.
func (v Value) Int() int64 { return int64(v.bits) }

// Bool makes a bool.
func Bool(b bool) Value {
	if b {
		return Value{bits: 1}
	}
	return Value{}
}

// Bool reads a bool.
func (v Value) Bool() bool { return v.bits != 0 }

// Float makes a float, which must be finite. There is one zero, so equal floats have equal bits.
func Float(f float64) Value {
	if f == 0 {
		return Value{}
	}
	return Value{bits: math.Float64bits(f)}
}

// Float reads a float.
func (v Value) Float() float64 { return math.Float64frombits(v.bits) }

// Text makes a text, or bytes, without charging for it.
func Text(s string) Value {
	if s == "" {
		return Value{}
	}
	return Value{textTag | uint64(len(s)), unsafe.Pointer(unsafe.StringData(s))}
}

// TextOf takes over bytes that nothing else will change.
func TextOf(b []byte) Value { return Text(unsafe.String(unsafe.SliceData(b), len(b))) }

// Text reads a text, or bytes.
func (v Value) Text() string {
	if !v.is(textTag) {
		return ""
	}
	return unsafe.String((*byte)(v.pointer), v.Len())
}

// Len is the length of a text, bytes or a list.
func (v Value) Len() int { return int(v.bits & lengthMask) }

func (v Value) is(tag uint64) bool { return v.bits&tagMask == tag && v.pointer != nil }

// Record makes a record, and returns its fields for the maker to fill.
func (m *Meter) Record(size int) (Value, []Value) {
	m.Charge((size + 1) * Size)
	cells := make([]Value, size+1) // The first cell is the meter's mark.
	return Value{recordTag | uint64(size), unsafe.Pointer(&cells[0])}, cells[1:]
}

// Fields reads a record.
func (v Value) Fields() []Value {
	if !v.is(recordTag) {
		return nil
	}
	return unsafe.Slice((*Value)(v.pointer), v.Len()+1)[1:]
}

// Equal compares two values of one type.
func (m *Meter) Equal(a, b Value) bool { return m.equal(a, b, 0) }

func (m *Meter) equal(a, b Value, depth int) bool {
	switch {
	case a == b:
		return true
	case a.is(textTag) && b.is(textTag) && a.bits&jsonBit != 0:
		return m.sameJSON(a.Text(), b.Text())
	case a.bits != b.bits || a.pointer == nil || b.pointer == nil:
		return false
	case a.is(textTag):
		return a.Text() == b.Text()
	}
	m.descend(depth)
	if a.is(mapTag) {
		others := b.Entries()
		for key, item := range a.Entries() {
			if other, ok := others[key]; !ok || !m.equal(item, other, depth+1) {
				return false
			}
		}
		return true
	}
	these, those := a.Items(), b.Items()
	if a.is(recordTag) {
		these, those = a.Fields(), b.Fields()
	}
	for i := range these {
		if !m.equal(these[i], those[i], depth+1) {
			return false
		}
	}
	return true
}
