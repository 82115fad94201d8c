package syntax

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// MaxNesting bounds the depth of the tree, and so of all that walks it.
const MaxNesting = 500

// Parse reads a source. For a language file, language is what its name says.
func Parse(source *Source, language string) (*File, []Fault) {
	file := &File{Source: source, Language: language}
	p := &parser{scanner: scanner{file: file, text: source.Text}}
	if !utf8.ValidString(source.Text) {
		at := max(0, strings.IndexRune(source.Text, utf8.RuneError))
		p.fault(Pos(at), "save the file as UTF-8", "this is not UTF-8 text")
		return file, p.faults
	}
	p.scan()
	for p.peek().kind != endToken && len(p.faults) < maxFaults {
		if start := p.next; !p.attempt(p.declaration) {
			p.next = max(p.next, start+1)
			for p.peek().kind != endToken && !p.atDeclaration() {
				p.next++
			}
		}
	}
	slices.SortStableFunc(p.faults, func(a, b Fault) int { return int(a.Pos - b.Pos) })
	return file, p.faults
}

type parser struct {
	scanner
	next    int
	nesting int
	// inHeader is set between if, for, while or match and its brace, where Name{ starts no record.
	inHeader bool
	// damaged says that a statement of this declaration was skipped.
	damaged bool
}

// abandon unwinds the parser to the nearest attempt.
type abandon struct{}

func (p *parser) attempt(parse func()) (ok bool) {
	nesting, inHeader := p.nesting, p.inHeader
	defer func() {
		if !ok {
			if thrown := recover(); thrown != (abandon{}) {
				panic(thrown)
			}
			p.nesting, p.inHeader = nesting, inHeader
		}
	}()
	parse()
	return true
}

func (p *parser) fail(pos Pos, hint, format string, args ...any) {
	p.fault(pos, hint, format, args...)
	panic(abandon{})
}

func (p *parser) unexpected(want, hint string) {
	switch t := p.peek(); t.kind {
	case badToken:
		panic(abandon{})
	case endToken:
		p.fail(t.pos, hint, "want %s, but the file ends", want)
	default:
		p.fail(t.pos, hint, "want %s, but this is %.40q", want, t.text)
	}
}

// deeper counts one more level. The caller puts p.nesting back.
func (p *parser) deeper() {
	if p.nesting++; p.nesting > MaxNesting {
		p.fail(p.peek().pos, "split it up with let or fn", "this is nested more than %d deep", MaxNesting)
	}
}

func (p *parser) peek() *token { return p.ahead(0) }

func (p *parser) ahead(n int) *token { return &p.file.tokens[min(p.next+n, len(p.file.tokens)-1)] }

func (p *parser) take(layout layout) *token {
	t := p.peek()
	t.layout |= layout
	p.next++
	return t
}

func (p *parser) is(text string) bool { return p.peek().text == text }

func (p *parser) accept(text string, layout layout) bool {
	if !p.is(text) {
		return false
	}
	p.take(layout)
	return true
}

func (p *parser) expect(text string, layout layout) {
	if !p.accept(text, layout) {
		p.unexpected(strconv.Quote(text), "add the "+text+", or look for a mistake just before it")
	}
}

// listUntil parses items with commas between them, up to the closing symbol.
func (p *parser) listUntil(closing string, item func()) {
	inHeader := p.inHeader
	p.inHeader = false
	for !p.is(closing) {
		item()
		if !p.accept(",", tightBefore) {
			break
		}
	}
	p.expect(closing, tightBefore)
	p.inHeader = inHeader
}

func isKeyword(word string) bool {
	switch word {
	case "fn", "let", "var", "if", "else", "for", "in", "while", "break", "continue",
		"match", "try", "return", "fail", "yield", "true", "false", "none":
		return true
	}
	return false
}

// word takes any word, since a field may be named like a keyword.
func (p *parser) word(what string) Name {
	if p.peek().kind != wordToken {
		p.unexpected(what, "a name has letters, digits and _, and starts with a letter")
	}
	t := p.take(0)
	return Name{At{t.pos}, t.text}
}

func (p *parser) name(what string) Name {
	if isKeyword(p.peek().text) {
		p.unexpected(what, "that word is a keyword: choose another name")
	}
	return p.word(what)
}

func (p *parser) atDeclaration() bool {
	return p.beforeName("fn", "node") || p.atAgentDeclaration()
}

func (p *parser) declaration() {
	p.damaged = false
	p.peek().layout |= startsLine | startsItem
	switch p.peek().text {
	case "fn", "node", "agent", "subagent":
		p.function(&Function{Doc: p.commentAbove()})
	case "isolated", "sandbox":
		p.marked()
	case "edge":
		p.edge()
	default:
		if p.next > 0 && p.file.tokens[p.next-1].kind == foreignToken {
			p.unexpected("fn or node", "a body in another language ends at the first } that is alone in the first column: indent any } inside it")
		}
		p.unexpected("fn or node", "a file holds functions, nodes, agents and edges; types go in ael.cue")
	}
}

func (p *parser) function(f *Function) {
	f.Keyword, f.Broken = p.take(0).text, true
	f.Name = p.name("a name")
	language := Name{f.Name.At, p.file.Language}
	if f.Keyword == "fn" && p.peek().kind == wordToken {
		language, f.Name = f.Name, p.name("a name")
	}
	p.file.Functions = append(p.file.Functions, f)
	if p.file.Language != "" && (f.Keyword != "fn" || language.Text != p.file.Language) {
		p.fail(f.Name.Pos, "move it to a plain .ael file", "a %s file holds only %[1]s functions", p.file.Language)
	}
	p.signature(f)
	if language.Text != "" {
		f.Foreign = p.foreignBody(language)
	} else if body := p.block(); !p.damaged {
		f.Body = body
	}
}

func (p *parser) signature(f *Function) {
	p.expect("(", tightBefore|tightAfter)
	p.listUntil(")", func() { f.Params = append(f.Params, p.param(p.name("a parameter"))) })
	if p.accept("->", 0) {
		f.Result = p.typ()
	}
	for more := p.accept("uses", 0); more; more = p.accept(",", tightBefore) {
		f.Uses = append(f.Uses, p.name("an effect"))
	}
	f.Broken = false
}

func (p *parser) param(name Name) Param {
	if !p.accept(":", tightBefore) {
		p.unexpected("the type of "+name.Text, "write "+name.Text+": TYPE")
	}
	return Param{name, p.typ()}
}

func (p *parser) foreignBody(language Name) *Foreign {
	if p.peek().kind != foreignToken {
		p.unexpected("a body in "+language.Text, "start it with {")
	}
	t := p.take(0)
	start := strings.IndexByte(t.text, '\n') + 1
	return &Foreign{At{t.pos + Pos(start)}, language, t.text[start : len(t.text)-1]}
}

// commentAbove joins the comment lines that touch the next token.
func (p *parser) commentAbove() string {
	from := Pos(len(p.file.Shared))
	if p.next > 0 {
		from = Pos(p.lineEnd(int(p.file.tokens[p.next-1].end())))
	}
	var lines []string
	for line := range strings.Lines(p.text[min(from, p.peek().pos):p.peek().pos]) {
		comment, ok := strings.CutPrefix(strings.TrimSpace(line), "#")
		switch {
		case !ok && strings.HasSuffix(line, "\n"):
			lines = nil
		case ok && !strings.HasSuffix(comment, ".ael"): // A line that only names the file describes nothing.
			lines = append(lines, strings.TrimSpace(comment))
		}
	}
	return strings.Join(lines, " ")
}

func (p *parser) typ() *Type {
	p.deeper()
	t := &Type{At: At{p.peek().pos}}
	switch {
	case p.accept("{", tightAfter):
		t.Record = true
		p.listUntil("}", func() { t.Fields = append(t.Fields, p.param(p.word("a field"))) })
	case p.peek().kind == wordToken:
		t.Name = p.take(0).text
		if p.accept("<", tightBefore|tightAfter) {
			p.listUntil(">", func() { t.Args = append(t.Args, p.typeArg()) })
		}
	default:
		p.unexpected("a type", "write one such as int, text, list<text> or a #Name of ael.cue without its #")
	}
	t.Optional = p.accept("?", tightBefore)
	p.nesting--
	return t
}

func (p *parser) typeArg() *Type {
	if p.peek().kind != numberToken {
		return p.typ()
	}
	t := p.take(0)
	capacity, err := strconv.ParseInt(t.text, 0, 64)
	if err != nil || capacity <= 0 {
		p.fail(t.pos, "write one such as 4096", "a capacity is a whole number above zero")
	}
	return &Type{At: At{t.pos}, Capacity: capacity}
}
