package syntax

import "strings"

func (p *parser) block() *Block {
	block := &Block{At: At{p.peek().pos}}
	block.End = p.braced(func() { block.Stmts = append(block.Stmts, p.statement()) })
	return block
}

// braced parses items up to a closing brace, and goes on after a faulty one.
func (p *parser) braced(item func()) (end Pos) {
	p.deeper()
	open := p.peek().pos
	p.expect("{", 0)
	var starts []*token
	for !p.is("}") {
		if p.peek().kind == endToken || p.atDeclaration() || len(p.faults) >= maxFaults {
			if p.damaged {
				panic(abandon{})
			}
			p.fail(open, "add the }", "this { is never closed")
		}
		start := p.next
		starts = append(starts, p.peek())
		if !p.attempt(item) {
			p.damaged = true
			p.skipItem(start)
		}
	}
	closing := p.take(0)
	if len(starts) == 0 {
		closing.layout |= tightBefore
	}
	layout := startsItem
	if source := p.file.Source; source.Line(open) != source.Line(closing.pos) {
		layout |= startsLine
	}
	for _, start := range append(starts, closing) {
		start.layout |= layout
	}
	p.nesting--
	return closing.pos
}

// skipItem moves past the statement or arm that begins at start.
func (p *parser) skipItem(start int) {
	failedAt, open := p.next, 0
	for p.next = start; p.peek().kind != endToken && !p.atDeclaration(); {
		if p.is("}") && open == 0 {
			return
		}
		t := p.take(0)
		switch t.text {
		case "{":
			open++
		case "}":
			open--
		}
		ends := t.text == ";" || t.kind == badToken && len(t.text) > 3 || t.text == "}" && p.peek().kind == wordToken && !p.is("else")
		if ends && open == 0 && p.next > failedAt {
			return
		}
	}
}

func (p *parser) statement() Stmt {
	at := At{p.peek().pos}
	switch keyword := p.peek().text; keyword {
	case "let", "var":
		return p.declare()
	case "if":
		return p.ifStatement()
	case "for":
		return p.forStatement()
	case "while":
		p.take(0)
		return &While{at, p.header(), p.block()}
	case "match":
		return p.match()
	case "break", "continue", "return", "fail", "yield":
		p.take(0)
		jump := &Jump{At: at, Keyword: keyword}
		if keyword == "fail" || keyword == "yield" || keyword == "return" && !p.is(";") && !p.is("}") {
			jump.Value = p.expression()
		}
		p.semicolon()
		return jump
	}
	if p.beforeName("connect") {
		return p.connect()
	}
	return p.assignOrCall()
}

// semicolon reports a missing one and carries on, since what was meant is plain.
func (p *parser) semicolon() {
	if p.accept(";", tightBefore) {
		return
	}
	end := p.file.tokens[p.next-1].end()
	if !p.is("}") && !strings.Contains(p.text[end:p.peek().pos], "\n") {
		p.unexpected(`";"`, "end the statement with ;")
	}
	p.fault(end, "add the ;", "a statement ends with ;")
}

func (p *parser) header() Expr {
	p.inHeader = true
	x := p.expression()
	p.inHeader = false
	return x
}

func (p *parser) declare() Stmt {
	keyword := p.take(0)
	s := &Declare{At: At{keyword.pos}, Mutable: keyword.text == "var", Name: p.name("a name")}
	if p.accept(":", tightBefore) {
		s.Type = p.typ()
	}
	if !p.accept("=", 0) {
		p.unexpected(`"="`, "give "+s.Name.Text+" its first value")
	}
	s.Value = p.expression()
	p.semicolon()
	return s
}

func (p *parser) assignOrCall() Stmt {
	x := p.expression()
	op, size := p.operator()
	if name, ok := strings.CutSuffix(op, "="); ok && (name == "" || precedence(name) >= additive) {
		s := &Assign{At: At{x.Start()}, Target: x, Op: name, OpPos: p.takeOperator(size)}
		s.Value = p.expression()
		p.semicolon()
		return s
	}
	if _, ok := x.(*Call); !ok {
		if !p.is(";") && !p.is("}") {
			p.unexpected(`"=" or "("`, "a statement is a call or an assignment, or starts with a keyword such as let")
		}
		p.fail(x.Start(), "return it, or keep it with let", "this value is not used")
	}
	p.semicolon()
	return x
}

func (p *parser) ifStatement() Stmt {
	p.deeper()
	s := &If{At: At{p.take(0).pos}}
	if p.accept("let", 0) {
		s.Name = p.name("a name")
		p.expect("=", 0)
	}
	s.Cond, s.Then = p.header(), p.block()
	if p.accept("else", 0) {
		if p.is("if") {
			s.Else = p.ifStatement()
		} else {
			s.Else = p.block()
		}
	}
	p.nesting--
	return s
}

func (p *parser) forStatement() Stmt {
	s := &For{At: At{p.take(0).pos}, Value: p.name("a name")}
	if p.accept(",", tightBefore) {
		s.Key, s.Value = s.Value, p.name("a name")
	}
	if !p.accept("in", 0) {
		p.unexpected(`"in"`, "write for x in list, or for i in range(n)")
	}
	s.In, s.Body = p.header(), p.block()
	return s
}

func (p *parser) match() Stmt {
	s := &Match{At: At{p.take(0).pos}, Try: p.accept("try", 0), Subject: p.header()}
	p.braced(func() { s.Arms = append(s.Arms, p.arm()) })
	return s
}

func (p *parser) arm() Arm {
	var arm Arm
	for more := true; more; more = p.accept("|", 0) {
		if p.peek().kind == wordToken {
			name := p.word("a case")
			arm.Cases = append(arm.Cases, &name)
		} else {
			arm.Cases = append(arm.Cases, p.unary())
		}
	}
	if p.accept("(", tightBefore|tightAfter) {
		arm.Bind = p.name("a name")
		p.expect(")", tightBefore)
	}
	p.expect("=>", 0)
	arm.Body = p.block()
	p.accept(",", tightBefore)
	return arm
}
