package shape

import (
	"regexp"
	"strings"
	"sync"
)

// A Pattern is a regular expression in RE2 syntax that text must match, or
// with Not must not. It is compiled when first met.
type Pattern struct {
	Text string `json:"text"`
	Not  bool   `json:"not,omitzero"`

	once     sync.Once
	compiled *regexp.Regexp
}

// holds is false for a pattern that does not compile.
func (p *Pattern) holds(text []byte) bool {
	p.once.Do(func() { p.compiled, _ = regexp.Compile(p.Text) })
	return p.compiled != nil && p.compiled.Match(text) != p.Not
}

func (p *Pattern) String() string {
	if p.Not {
		return "!~" + string(quote(p.Text))
	}
	return "=~" + string(quote(p.Text))
}

var sharedSyntax = sync.OnceValue(func() *regexp.Regexp {
	const (
		escape = `\\[dDwWsSnrtfv^$\\.*+?()\[\]{}|/]`
		class  = `\[(?:[^\\\[\]]|\\-|` + escape + `)+\]`
	)
	return regexp.MustCompile(`^(?:[^\\\[\]{}]|` + escape + `|\\[bB]|` + class + `|\{\d+(?:,\d*)?\})*$`)
})

var flagOrLooseRange = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\(\?[^:]|\[\^\]|\[[^\]]*(?:\\[dDwWsS]-[^\]]|[^\[]-\\[dDwWsS])`)
})

// portable reports whether JavaScript reads the pattern as RE2 does. A client
// that cannot compile one pattern in a JSON Schema drops the whole tool.
func (p *Pattern) portable() bool {
	return sharedSyntax().MatchString(p.Text) && !flagOrLooseRange().MatchString(strings.ReplaceAll(p.Text, `\(`, "x"))
}
