// Package library is the functions that every program can call.
//
// Each has its signature, which the checker reads, beside its code, which the
// evaluator runs. None of them has an effect.
package library

import (
	"slices"

	"github.com/ael-lang/ael/core/lang/value"
)

// A Function is one form of a library function. A name may have several.
type Function struct {
	// Signature is in AEL. T stands for the item type of the first argument,
	// and Like for that type without its checks.
	Signature string
	// Run takes up to three arguments, and throws as package value does.
	Run func(m *value.Meter, a, b, c value.Value) value.Value
}

type (
	meter = value.Meter
	val   = value.Value
)

// All returns the forms, in the order that they are tried.
func All() []Function { return slices.Concat(numbers(), texts(), collections()) }

func length(_ *meter, a, _, _ val) val { return value.Int(int64(a.Len())) }

func found(index int) val {
	if index < 0 {
		return value.None()
	}
	return value.Int(int64(index))
}

func bounds(whole, from, to val) (int, int) {
	if from.Int() < 0 || from.Int() > to.Int() || to.Int() > int64(whole.Len()) {
		value.Fail("cannot slice from %d to %d: the length is %d", from.Int(), to.Int(), whole.Len())
	}
	return int(from.Int()), int(to.Int())
}

func repetitions(count val) int {
	if count.Int() < 0 {
		value.Fail("cannot repeat something %d times", count.Int())
	}
	return int(count.Int())
}
