package library

import (
	"cmp"
	"math"
	"slices"

	"github.com/ael-lang/ael/core/lang/value"
)

func collections() []Function {
	return []Function{
		{"len(items: list<T>) -> int", length},
		{"len(entries: map<T>) -> int", length},
		{"range(end: int) -> list<int>", func(m *meter, a, _, _ val) val { return numbersFrom(m, value.Int(0), a, val{}) }},
		{"range(start: int, end: int) -> list<int>", numbersFrom},
		{"append(items: list<T>, item: T) -> list<T>", func(m *meter, a, b, _ val) val { return m.Append(a, b) }},
		{"contains(items: list<T>, item: Like) -> bool", func(m *meter, a, b, _ val) val { return value.Bool(indexOf(m, a, b) >= 0) }},
		{"index_of(items: list<T>, item: Like) -> int?", func(m *meter, a, b, _ val) val { return found(indexOf(m, a, b)) }},
		{"slice(items: list<T>, from: int, to: int) -> list<T>", sliceList},
		{"repeat(items: list<T>, count: int) -> list<T>", repeatList},
		{"reverse(items: list<T>) -> list<T>", reverse},
		{"sort(items: list<int>) -> list<int>", sortBy(val.Int)},
		{"sort(items: list<float>) -> list<float>", sortBy(val.Float)},
		{"sort(items: list<text>) -> list<text>", sortBy(val.Text)},
		{"contains(entries: map<T>, key: text) -> bool", hasKey},
		{"keys(entries: map<T>) -> list<text>", func(m *meter, a, _, _ val) val { return byKey(m, a, value.Text) }},
		{"values(entries: map<T>) -> list<T>", values},
		{"remove(entries: map<T>, key: text) -> map<T>", func(m *meter, a, b, _ val) val { return value.Delete(m.Copy(a), b.Text()) }},
	}
}

func numbersFrom(m *meter, start, end, _ val) val {
	count, ok := value.Subtract(max(end.Int(), start.Int()), start.Int())
	if !ok {
		count = math.MaxInt64
	}
	list, items := m.List(int(count))
	for i := range items {
		items[i] = value.Int(start.Int() + int64(i))
	}
	return list
}

func indexOf(m *meter, list, item val) int {
	return slices.IndexFunc(list.Items(), func(other val) bool {
		m.Tick()
		return m.Equal(other, item)
	})
}

func sliceList(m *meter, whole, from, to val) val {
	start, end := bounds(whole, from, to)
	return m.ListOf(whole.Items()[start:end], nil)
}

func repeatList(m *meter, once, count, _ val) val {
	list, items := m.List(value.Times(once.Len(), repetitions(count)))
	for len(items) > 0 {
		items = items[copy(items, once.Items()):]
	}
	return list
}

func reverse(m *meter, list, _, _ val) val {
	list = m.Copy(list)
	slices.Reverse(list.Items())
	return list
}

func sortBy[K cmp.Ordered](key func(val) K) func(*meter, val, val, val) val {
	return func(m *meter, list, _, _ val) val {
		list = m.Copy(list)
		slices.SortFunc(list.Items(), func(a, b val) int {
			m.Tick()
			return cmp.Compare(key(a), key(b))
		})
		return list
	}
}

func hasKey(_ *meter, entries, key, _ val) val {
	_, ok := entries.Entries()[key.Text()]
	return value.Bool(ok)
}

func byKey(m *meter, entries val, pick func(key string) val) val {
	list, items := m.List(entries.Len())
	for i, key := range entries.Keys() {
		items[i] = pick(key)
	}
	return list
}

func values(m *meter, entries, _, _ val) val {
	return byKey(m, entries, func(key string) val { return entries.Entries()[key] })
}
