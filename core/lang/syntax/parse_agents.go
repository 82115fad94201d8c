package syntax

import "slices"

// An Edge is a declared channel between components.
type Edge struct {
	Name Name
	Doc  string
	// Reply is nil when there is none.
	Value, Reply *Type
	Settings     []Setting
	// Broken says that it has a syntax fault, so only the name is known.
	Broken bool
}

// A Setting is "name: value;". The value is as written, such as "fifo" or "2s".
type Setting struct{ Name, Value Name }

// Connect is the statement "connect edge to target".
type Connect struct {
	At
	Edge, Target Name
}

// Prefix is the callee of a [Call] that is written "spawn x" or "await x".
type Prefix struct{ Name }

// beforeName says whether the next word is one of these, used as a keyword. Elsewhere each is a plain name.
func (p *parser) beforeName(words ...string) bool {
	next := p.ahead(1)
	return slices.Contains(words, p.peek().text) && next.kind == wordToken && !isKeyword(next.text)
}

func (p *parser) atAgentDeclaration() bool {
	return p.beforeName("edge", "agent", "subagent", "isolated") || p.is("sandbox") && p.ahead(1).text == "fn"
}

func (p *parser) marked() {
	doc, mark := p.commentAbove(), p.take(0).text
	switch {
	case mark == "sandbox" && (!p.is("fn") || p.file.Language == "" && p.ahead(2).kind != wordToken):
		p.unexpected("a fn in another language", "write sandbox fn python NAME(...), or isolated node NAME(...)")
	case mark == "isolated" && !p.is("node") && !p.is("agent") && !p.is("subagent"):
		p.unexpected("node, agent or subagent", "for a fn in another language, write sandbox fn")
	}
	p.function(&Function{Doc: doc, Isolated: mark == "isolated", Sandbox: mark == "sandbox"})
}

func (p *parser) edge() {
	e := &Edge{Doc: p.commentAbove(), Broken: true}
	p.take(0)
	e.Name = p.name("a name")
	p.file.Edges = append(p.file.Edges, e)
	p.expect("(", tightBefore|tightAfter)
	e.Value = p.typ()
	p.expect(")", tightBefore)
	if p.accept("->", 0) {
		e.Reply = p.typ()
	}
	p.braced(func() { e.Settings = append(e.Settings, p.setting()) })
	e.Broken = p.damaged
}

func (p *parser) setting() Setting {
	name := p.word("a setting")
	p.expect(":", tightBefore)
	if kind := p.peek().kind; kind != wordToken && kind != numberToken {
		p.unexpected("a word or a number", "write it with no quotes, as in mode: request; or deadline: 2s;")
	}
	value := p.take(0)
	p.semicolon()
	return Setting{name, Name{At{value.pos}, value.text}}
}

func (p *parser) connect() Stmt {
	s := &Connect{At: At{p.take(0).pos}, Edge: p.name("an edge")}
	if !p.accept("to", 0) {
		p.unexpected(`"to"`, "write connect EDGE to NODE;")
	}
	s.Target = p.name("a node or agent")
	p.semicolon()
	return s
}

func (p *parser) prefixed() Expr {
	word := p.word("spawn or await")
	return &Call{At: word.At, Callee: &Prefix{word}, Args: []Expr{p.unary()}}
}
