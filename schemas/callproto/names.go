package callproto

import (
	"fmt"
	"strings"
)

// names hands out identifiers that differ in more than case and underscores,
// as protobuf's compilers want.
type names map[string]bool

func (taken names) unique(name string) string {
	for n, candidate := 2, name; ; n++ {
		if folded := strings.ToLower(strings.ReplaceAll(candidate, "_", "")); !taken[folded] {
			taken[folded] = true
			return candidate
		}
		candidate = fmt.Sprint(name, "_", n)
	}
}

func isLower(b byte) bool { return 'a' <= b && b <= 'z' }

// identifier keeps what protobuf allows of a name.
func identifier(name string) string {
	name = strings.TrimLeft(strings.Map(func(r rune) rune {
		if r < 128 && (isLower(byte(r)|0x20) || '0' <= r && r <= '9') {
			return r
		}
		return '_'
	}, name), "_")
	if name == "" || !isLower(name[0]|0x20) {
		return "field_" + name
	}
	return name
}

// camel turns score_claim into ScoreClaim. It drops only an underscore that a
// capital then stands for, so no two calls get the same name.
func camel(name string) string {
	var out []byte
	for _, b := range []byte("_" + identifier(name)) {
		if last := len(out) - 1; last >= 0 && out[last] == '_' && isLower(b) {
			out[last] = b - 'a' + 'A'
		} else {
			out = append(out, b)
		}
	}
	return strings.TrimLeft(string(out), "_")
}
