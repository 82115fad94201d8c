package value

import (
	"maps"
	"slices"
	"strings"
	"unsafe"
)

// A backing is shared by lists, each of which sees a prefix of it. So adding
// to the longest of them copies nothing, and changes none of the others.
type backing struct {
	items []Value
	mark  uint64
}

const backingSize = 32

// List makes a list, and returns its items for the maker to fill.
func (m *Meter) List(size int) (Value, []Value) {
	if size == 0 {
		return Value{}, nil
	}
	m.Charge(backingSize + Times(size, Size))
	items := make([]Value, size)
	return listOf(items), items
}

func listOf(items []Value) Value {
	if len(items) == 0 {
		return Value{}
	}
	return Value{listTag | uint64(len(items)), unsafe.Pointer(&backing{items: items})}
}

// Items reads a list. Only one who holds the list alone may change them.
func (v Value) Items() []Value {
	if !v.is(listTag) {
		return nil
	}
	return (*backing)(v.pointer).items[:v.Len()]
}

// ListOf makes a list of the items of these slices.
func (m *Meter) ListOf(first, second []Value) Value {
	list, items := m.List(len(first) + len(second))
	copy(items[copy(items, first):], second)
	return list
}

// Append returns the list with one more item.
func (m *Meter) Append(list, item Value) Value {
	items := list.Items()
	if len(items) > 0 {
		if b := (*backing)(list.pointer); len(b.items) == len(items) && len(items) < cap(b.items) {
			b.items = append(b.items, item)
			return Value{list.bits + 1, list.pointer}
		}
	}
	room := len(items) + len(items)/2 + 4
	m.Charge(backingSize + room*Size)
	return listOf(append(append(make([]Value, 0, room), items...), item))
}

type table struct {
	entries map[string]Value
	mark    uint64
}

// What a map takes, and each of its entries besides the key's text.
const (
	tableSize = 320
	entrySize = 96
)

// Entries reads a map.
func (v Value) Entries() map[string]Value {
	if !v.is(mapTag) {
		return nil
	}
	return (*table)(v.pointer).entries
}

// Keys are a map's keys in order, which is the order of every walk over it.
func (v Value) Keys() []string { return slices.Sorted(maps.Keys(v.Entries())) }

// Put changes a map that the caller alone holds, and returns it.
func (m *Meter) Put(v Value, key string, item Value) Value {
	if !v.is(mapTag) {
		m.Charge(tableSize)
		v = Value{mapTag, unsafe.Pointer(&table{entries: map[string]Value{}})}
	}
	entries := v.Entries()
	entries[key] = item
	if len(entries) > v.Len() {
		m.Charge(entrySize)
	}
	return Value{mapTag | uint64(len(entries)), v.pointer}
}

// Delete changes a map that the caller alone holds, and returns it.
func Delete(v Value, key string) Value {
	entries := v.Entries()
	if delete(entries, key); len(entries) == 0 {
		return Value{}
	}
	return Value{mapTag | uint64(len(entries)), v.pointer}
}

// Copy returns a list, map or record that the caller alone holds. Its parts stay shared.
func (m *Meter) Copy(v Value) Value {
	for _, parts := range [][]Value{v.Items(), v.Fields()} {
		for _, part := range parts {
			part.SetAlone(false)
		}
	}
	for _, part := range v.Entries() {
		part.SetAlone(false)
	}
	switch {
	case v.is(mapTag):
		m.Charge(tableSize + v.Len()*entrySize)
		return Value{v.bits, unsafe.Pointer(&table{entries: maps.Clone(v.Entries())})}
	case v.is(recordTag):
		record, fields := m.Record(v.Len())
		copy(fields, v.Fields())
		return record
	}
	return m.ListOf(v.Items(), nil)
}

// Text makes a text that does not keep alive the longer one that s is a part of.
func (m *Meter) Text(s string) Value {
	m.Charge(len(s))
	return Text(strings.Clone(s))
}

// Texts makes a list of count texts, of at most size bytes in all.
func (m *Meter) Texts(count, size int, each func(yield func(string) bool)) Value {
	m.Charge(backingSize + Times(count, Size) + size)
	items := make([]Value, 0, count)
	for s := range each {
		items = append(items, Text(strings.Clone(s)))
	}
	return listOf(items)
}
