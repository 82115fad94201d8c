package value

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// JSON makes a text of valid JSON a value of the type json, which is compared by what it means.
func JSON(text Value) Value { return Value{text.bits | jsonBit, text.pointer} }

func (m *Meter) sameJSON(a, b string) bool {
	return a == b || bytes.Equal(m.meaning(jsontext.NewDecoder(strings.NewReader(a))), m.meaning(jsontext.NewDecoder(strings.NewReader(b))))
}

// meaning is a digest of the next value, in which the order of members and the spelling of texts and numbers play no part.
func (m *Meter) meaning(in *jsontext.Decoder) []byte {
	m.Tick()
	token, err := in.ReadToken()
	if err != nil {
		Fail("a json value cannot be compared: %v", err)
	}
	hash, kind := sha256.New(), token.Kind()
	hash.Write([]byte{byte(kind)})
	switch kind {
	case '"':
		hash.Write([]byte(token.String()))
	case '0':
		hash.Write([]byte(plainNumber(token.String())))
	case '[':
		for in.PeekKind() != ']' {
			hash.Write(m.meaning(in))
		}
	case '{':
		var members [][]byte
		for in.PeekKind() != '}' {
			members = append(members, append(m.meaning(in), m.meaning(in)...))
		}
		slices.SortFunc(members, bytes.Compare)
		hash.Write(bytes.Join(members, nil))
	}
	if kind == '[' || kind == '{' {
		_, _ = in.ReadToken() // It has been peeked at.
	}
	return hash.Sum(nil)
}

// plainNumber spells equal numbers alike, and keeps every digit.
func plainNumber(number string) string {
	mantissa, written, hasExponent := strings.Cut(strings.ToLower(number), "e")
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return "0"
	}
	exponent, err := strconv.ParseInt(written, 10, 62)
	if hasExponent && err != nil {
		return number
	}
	return fmt.Sprint(negative, " ", strings.TrimRight(digits, "0"), " ", exponent+int64(len(digits)-len(fraction)))
}
