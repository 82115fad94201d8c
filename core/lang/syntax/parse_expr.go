package syntax

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The levels are Go's. "??" binds tighter than a comparison, so that
// "count ?? 0 > 3" compares the number.
const (
	disjunction = iota + 1
	conjunction
	comparison
	fallback
	additive
	multiplicative
)

func precedence(op string) int {
	switch op {
	case "||":
		return disjunction
	case "&&":
		return conjunction
	case "==", "!=", "<", "<=", ">", ">=":
		return comparison
	case "??":
		return fallback
	case "+", "-", "|", "^":
		return additive
	case "*", "/", "%", "<<", ">>", "&", "&^":
		return multiplicative
	}
	return 0
}

// operator returns the next symbol and how many tokens spell it.
func (p *parser) operator() (string, int) {
	t := p.peek()
	if t.kind != symbolToken {
		return "", 0
	}
	if t.text == ">" {
		for _, op := range []string{">>=", ">>", ">="} {
			if last := p.ahead(len(op) - 1); strings.HasPrefix(p.text[t.pos:], op) && len(last.text) == 1 {
				return op, len(op)
			}
		}
	}
	return t.text, 1
}

func (p *parser) takeOperator(size int) Pos {
	pos := p.take(0).pos
	for range size - 1 {
		p.take(tightBefore)
	}
	return pos
}

func (p *parser) expression() Expr { return p.binary(disjunction) }

func (p *parser) binary(lowest int) Expr {
	nesting := p.nesting
	x := p.unary()
	for {
		op, size := p.operator()
		level := precedence(op)
		if level < lowest {
			p.nesting = nesting
			return x
		}
		p.deeper()
		if level != fallback { // "??" groups from the right.
			level++
		}
		x = &Binary{At: At{x.Start()}, Op: op, OpPos: p.takeOperator(size), X: x, Y: p.binary(level)}
	}
}

func (p *parser) unary() (x Expr) {
	nesting := p.nesting
	p.deeper()
	switch t := p.peek(); t.text {
	case "-", "+", "!", "^":
		p.take(tightAfter)
		if t.text == "-" && p.peek().kind == numberToken {
			x = p.number(t.pos, "-")
		} else {
			x = &Unary{At{t.pos}, t.text, p.unary()}
		}
	default:
		if p.beforeName("spawn", "await") {
			x = p.prefixed()
		} else {
			x = p.postfix(p.operand())
		}
	}
	p.nesting = nesting
	return x
}

func (p *parser) postfix(x Expr) Expr {
	for at := (At{x.Start()}); ; p.deeper() {
		switch {
		case p.is(".") && p.ahead(1).text == ".":
			p.fail(p.peek().pos, "write range(start, end), which stops before end", "there is no .. operator")
		case p.atIncrement():
			p.fail(p.peek().pos, "write x "+p.peek().text+"= 1", "there is no %[1]s%[1]s operator", p.peek().text)
		case p.accept(".", tightBefore|tightAfter):
			x = &Select{at, x, p.word("a field")}
		case p.accept("[", tightBefore|tightAfter):
			x = &Index{at, x, p.enclosed()}
			p.expect("]", tightBefore)
		case p.is("(") || p.is("<") && p.atTypeArg():
			x = p.call(x)
		default:
			return x
		}
	}
}

// atIncrement tells i++; from a - -b, in which a value follows.
func (p *parser) atIncrement() bool {
	after := p.ahead(2).text
	return (p.is("+") || p.is("-")) && p.ahead(1).text == p.peek().text && (after == ";" || after == ")" || after == "}")
}

// atTypeArg tells f<T>(x) from a comparison, which could never be followed by "> (".
func (p *parser) atTypeArg() bool {
	const longestType = 200
	open := 0
	for i := range longestType {
		switch t := p.ahead(i); {
		case t.text == "<" || t.text == "{":
			open++
		case t.text == ">" || t.text == "}":
			if open--; open == 0 {
				return t.text == ">" && p.ahead(i+1).text == "("
			}
		case t.kind == wordToken && !isKeyword(t.text), t.kind == numberToken, t.text == "?":
		case open > 1 && (t.text == "," || t.text == ":"):
		default:
			return false
		}
	}
	return false
}

func (p *parser) call(callee Expr) Expr {
	call := &Call{At: At{callee.Start()}, Callee: callee}
	if p.accept("<", tightBefore|tightAfter) {
		call.TypeArg = p.typeArg()
		p.expect(">", tightBefore)
	}
	p.expect("(", tightBefore|tightAfter)
	p.listUntil(")", func() { call.Args = append(call.Args, p.expression()) })
	return call
}

// enclosed parses an expression inside brackets, where a brace is never a block's.
func (p *parser) enclosed() Expr {
	inHeader := p.inHeader
	p.inHeader = false
	x := p.expression()
	p.inHeader = inHeader
	return x
}

func (p *parser) operand() Expr {
	t := p.peek()
	at := At{t.pos}
	switch {
	case t.kind == numberToken:
		return p.number(t.pos, "")
	case t.kind == textToken && t.text[0] == '"':
		return p.quotedText()
	case t.kind == rawTextToken:
		return &Literal{at, strings.Trim(p.take(0).text, "`")}
	case p.accept("true", 0), p.accept("false", 0):
		return &Literal{at, t.text == "true"}
	case p.accept("none", 0):
		return &Literal{at, nil}
	case p.accept("(", tightAfter):
		x := p.enclosed()
		p.expect(")", tightBefore)
		return x
	case p.accept("[", tightAfter):
		list := &List{At: at}
		p.listUntil("]", func() { list.Items = append(list.Items, p.expression()) })
		return list
	case !p.inHeader && p.accept("{", tightAfter):
		return p.composite(at, nil)
	case t.kind == wordToken && !isKeyword(t.text):
		p.take(0)
		if !p.inHeader && p.accept("{", tightBefore|tightAfter) {
			return p.composite(at, &Type{At: at, Name: t.text})
		}
		return &Name{at, t.text}
	case t.text == "try":
		p.unexpected("a value", "try comes only after match; without it, an outcome other than ok passes up by itself")
	}
	p.unexpected("a value", `write a name, a number, "text", [a, list] or Record{field: value}`)
	return nil
}

func (p *parser) composite(at At, typ *Type) Expr {
	composite := &Composite{At: at, Type: typ}
	p.listUntil("}", func() {
		var key Expr
		if p.peek().kind == wordToken && p.ahead(1).text == ":" {
			name := p.word("a field")
			key = &name
		} else {
			key = p.expression()
		}
		p.expect(":", tightBefore)
		composite.Entries = append(composite.Entries, Entry{key, p.expression()})
	})
	return composite
}

func (p *parser) number(pos Pos, sign string) Expr {
	digits := p.take(0).text
	var value any
	var err error
	switch {
	case !strings.HasPrefix(digits, "0x") && strings.ContainsAny(digits, ".eE"):
		value, err = strconv.ParseFloat(sign+digits, 64)
	case len(digits) > 1 && digits[0] == '0' && (digits[1] <= '9' || digits[1] == '_'):
		p.fail(pos, "drop the zero, or write 0o before an octal number", "a whole number does not start with 0")
	default:
		value, err = strconv.ParseInt(sign+digits, 0, 64)
	}
	if errors.Is(err, strconv.ErrRange) {
		p.fail(pos, "an int has 64 bits, and so has a float", "%.40s is too large", sign+digits)
	} else if err != nil {
		p.fail(pos, "write one such as 42, 0x2a, 1.5 or 1e6", "%.40s is not a number", digits)
	}
	return &Literal{At{pos}, value}
}

func (p *parser) quotedText() Expr {
	text := &Interpolation{At: At{p.peek().pos}}
	for {
		t := p.take(0)
		if t.text[0] == '}' {
			t.layout |= tightBefore
		}
		inside, last := strings.CutSuffix(t.text[1:], `"`)
		if !last {
			inside = strings.TrimSuffix(inside, "${")
			t.layout |= tightAfter
		}
		piece := &Literal{At{t.pos}, p.unescape(inside, t.pos+1)}
		if last && len(text.Parts) == 0 {
			return piece
		}
		if inside != "" {
			text.Parts = append(text.Parts, piece)
		}
		if last {
			return text
		}
		text.Parts = append(text.Parts, p.enclosed())
		if next := p.peek(); next.kind != textToken || next.text[0] != '}' {
			p.unexpected(`"}"`, `close the ${ on the same line, or write \${ for those characters`)
		}
	}
}

func (p *parser) unescape(text string, pos Pos) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var plain strings.Builder
	for rest := text; rest != ""; {
		if strings.HasPrefix(rest, `\$`) {
			rest = rest[1:]
		}
		r, multibyte, tail, err := strconv.UnquoteChar(rest, '"')
		if err != nil || !multibyte && r >= utf8.RuneSelf {
			p.fail(pos+Pos(len(text)-len(rest)), `use \n, \t, \r, \", \\, \$ or \u00e9`, "this is not an escape that text can hold")
		}
		plain.WriteRune(r)
		rest = tail
	}
	return plain.String()
}
