package shape

import (
	"bytes"
	"cmp"
)

// maxZeros is how many zeros an exponent may add to an int. It covers every
// float64, and keeps 1e999999999 from being written out.
const maxZeros = 400

// A decimal is a JSON number, read without rounding and without allocating.
// Its value is 0.<head><tail> times ten to the power of point. The digits have
// no zeros at either end, and there are none for zero.
type decimal struct {
	negative   bool
	head, tail []byte
	point      int64
}

func parseDecimal(number []byte) (d decimal) {
	if number[0] == '-' {
		d.negative, number = true, number[1:]
	}
	d.head, number = cutDigits(number)
	if len(number) > 0 && number[0] == '.' {
		d.tail, number = cutDigits(number[1:])
	}
	if len(number) > 0 {
		d.point = parseExponent(number[1:])
	}
	if d.head[0] == '0' {
		significant := bytes.TrimLeft(d.tail, "0")
		d.point -= int64(len(d.tail) - len(significant))
		d.head, d.tail = nil, significant
	}
	d.point += int64(len(d.head))
	if d.tail = trimZeros(d.tail); len(d.tail) == 0 {
		d.head = trimZeros(d.head)
	}
	if d.length() == 0 {
		return decimal{}
	}
	return d
}

func cutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return text[:n], text[n:]
}

func trimZeros(digits []byte) []byte {
	for len(digits) > 0 && digits[len(digits)-1] == '0' {
		digits = digits[:len(digits)-1]
	}
	return digits
}

// parseExponent saturates far beyond any bound that a type can hold.
func parseExponent(text []byte) (exponent int64) {
	for _, digit := range bytes.TrimLeft(text, "+-") {
		exponent = min(exponent*10+int64(digit-'0'), 1e17)
	}
	if text[0] == '-' {
		return -exponent
	}
	return exponent
}

func (d *decimal) length() int { return len(d.head) + len(d.tail) }

func (d *decimal) digit(i int) byte {
	if i < len(d.head) {
		return d.head[i]
	}
	return d.tail[i-len(d.head)]
}

func (d *decimal) sign() int {
	switch {
	case d.negative:
		return -1
	case d.length() == 0:
		return 0
	}
	return 1
}

// zeros counts those between the digits and the point. It is negative for a fraction.
func (d *decimal) zeros() int64 { return d.point - int64(d.length()) }

func (d *decimal) compare(other *decimal) int {
	if order := cmp.Compare(d.sign(), other.sign()); order != 0 {
		return order
	}
	order := cmp.Compare(d.point, other.point)
	for i := 0; order == 0 && i < min(d.length(), other.length()); i++ {
		order = cmp.Compare(d.digit(i), other.digit(i))
	}
	return d.sign() * cmp.Or(order, cmp.Compare(d.length(), other.length()))
}

// integer writes out a whole number.
func (d *decimal) integer() []byte {
	if d.length() == 0 {
		return []byte{'0'}
	}
	digits := make([]byte, 0, d.point+1)
	if d.negative {
		digits = append(digits, '-')
	}
	digits = append(append(digits, d.head...), d.tail...)
	for range d.zeros() {
		digits = append(digits, '0')
	}
	return digits
}

// Integer returns a JSON number as plain digits, if it is whole and not huge.
func Integer(number []byte) ([]byte, bool) {
	if d := parseDecimal(number); d.zeros() >= 0 && d.zeros() <= maxZeros {
		return d.integer(), true
	}
	return nil, false
}
