package project

import (
	"fmt"
	"strings"

	"github.com/ael-lang/ael/schemas/shape"
)

// Suggest is the hint for a name that is not among the known ones.
func Suggest(name string, known []string) string {
	if nearest := shape.Nearest(name, known); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	if len(known) == 0 {
		return "none is declared"
	}
	return "use one of: " + strings.Join(known, ", ")
}

// CallName makes a valid name for a call out of any text. A valid one is unchanged.
func CallName(text string) string {
	name := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToLower(text))
	if name == "" || name[0] < 'a' {
		return "call_" + strings.TrimLeft(name, "_")
	}
	return name
}

// CallNames are in the order written.
func (p *Project) CallNames() []string {
	names := make([]string, len(p.Calls))
	for i, call := range p.Calls {
		names[i] = call.Name
	}
	return names
}
