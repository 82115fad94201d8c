package syntax

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	numberToken
	symbolToken
	// A text with values in it comes in pieces: "a${ }b${ }c".
	textToken
	rawTextToken
	// foreignToken is a body in another language, with its braces.
	foreignToken
	// badToken has been reported already.
	badToken
)

// A layout is what the parser learned of a token, for the formatter.
type layout uint8

const (
	tightBefore layout = 1 << iota
	tightAfter
	startsLine
	// startsItem marks a statement or an arm, which never continues the line before.
	startsItem
)

type token struct {
	text   string
	pos    Pos
	kind   tokenKind
	layout layout
}

func (t token) end() Pos { return t.pos + Pos(len(t.text)) }

// maxFaults keeps a file that is not AEL at all from flooding the screen.
const maxFaults = 100

// A scanner splits a file into tokens. Comments are left in the gaps between them.
type scanner struct {
	file   *File
	text   string
	at     int
	faults []Fault
	// braces has a true for each "${" that is open, and a false for each "{" inside one.
	braces []bool
	// afterName is the index of the token after "fn WORD", from there until its body. Else it is 0.
	afterName int
}

func (s *scanner) fault(pos Pos, hint, format string, args ...any) {
	if n := len(s.faults); n < maxFaults && (n == 0 || s.faults[n-1].Pos != pos) {
		s.faults = append(s.faults, Fault{s.file.Source, pos, fmt.Sprintf(format, args...), hint})
	}
}

func (s *scanner) emit(kind tokenKind, end int) {
	s.file.tokens = append(s.file.tokens, token{text: s.text[s.at:end], pos: Pos(s.at), kind: kind})
	s.at = end
}

func (s *scanner) scan() {
	s.file.tokens = make([]token, 0, len(s.text)/4+1)
	if s.file.Language != "" {
		s.at = firstFunction(s.text)
		s.file.Shared = s.text[:s.at]
	}
	for s.at < len(s.text) && len(s.faults) < maxFaults {
		switch c := s.text[s.at]; {
		case c == '\n':
			s.braces = s.braces[:0]
			s.at++
		case c == ' ' || c == '\t':
			s.at++
		case c == '#':
			s.at = s.lineEnd(s.at)
		case c == '"':
			s.quoted()
		case c == '`':
			s.raw()
		case c >= '0' && c <= '9':
			s.number()
		case c == '{' || c == '}':
			s.brace(c)
		default:
			s.wordOrSymbol()
		}
	}
	s.emit(endToken, s.at)
}

func firstFunction(text string) int {
	at := 0
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(strings.TrimPrefix(line, "sandbox "), "fn "); ok && !strings.HasPrefix(rest, "=") {
			break
		}
		at += len(line)
	}
	return at
}

func (s *scanner) lineEnd(from int) int {
	if n := strings.IndexByte(s.text[from:], '\n'); n >= 0 {
		return from + n
	}
	return len(s.text)
}

func (s *scanner) wordEnd(at int) int {
	for at < len(s.text) {
		r, size := utf8.DecodeRuneInString(s.text[at:])
		if r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			break
		}
		at += size
	}
	return at
}

func (s *scanner) wordOrSymbol() {
	if end := s.wordEnd(s.at); end > s.at {
		s.emit(wordToken, end)
		if n := len(s.file.tokens); n > 1 && s.file.tokens[n-2].text == "fn" {
			s.afterName = n
		}
		return
	}
	// ">" is always alone, since it also ends a type. The parser joins ">=" and ">>".
	for size := min(3, len(s.text)-s.at); size > 0; size-- {
		switch s.text[s.at : s.at+size] {
		case "<<=", "&^=", "->", "=>", "==", "!=", "<=", "<<", "&&", "||", "??", "&^",
			"+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=",
			"(", ")", "[", "]", ",", ";", ":", ".", "?", "=", "<", ">", "+", "-", "*", "/", "%", "!", "&", "|", "^":
			s.emit(symbolToken, s.at+size)
			return
		case "//":
			s.fault(Pos(s.at), "write # in its place", "a comment does not start with //")
			s.at = s.lineEnd(s.at)
			return
		}
	}
	r, size := utf8.DecodeRuneInString(s.text[s.at:])
	s.fault(Pos(s.at), `remove it; text goes in straight double quotes, like "this"`, "the character %q (%U) has no meaning here", r, r)
	s.emit(badToken, s.at+size)
}

// number takes any letters that follow too, so that 2s is one token.
func (s *scanner) number() {
	digitAt := func(at int) bool { return at < len(s.text) && s.text[at] >= '0' && s.text[at] <= '9' }
	end := s.wordEnd(s.at)
	if digitAt(end+1) && s.text[end] == '.' {
		end = s.wordEnd(end + 1)
	}
	hex := strings.HasPrefix(s.text[s.at:], "0x")
	if !hex && digitAt(end+1) && s.text[end-1]|0x20 == 'e' && (s.text[end] == '+' || s.text[end] == '-') {
		end = s.wordEnd(end + 1)
	}
	s.emit(numberToken, end)
}

// quoted scans a piece of text, from a quote or a "}" to a quote or a "${".
func (s *scanner) quoted() {
	at := s.at + 1
	for ; at < len(s.text) && s.text[at] != '\n'; at++ {
		switch rest := s.text[at:]; {
		case rest[0] == '"':
			s.emit(textToken, at+1)
			return
		case strings.HasPrefix(rest, "${"):
			s.braces = append(s.braces, true)
			s.emit(textToken, at+2)
			return
		case rest[0] == '\\' && len(rest) > 1 && rest[1] != '\n':
			at++
		}
	}
	s.fault(Pos(s.at), "close it on the same line, or use `backquotes` for several lines", "this text has no closing quote")
	s.emit(badToken, at)
}

func (s *scanner) raw() {
	n := strings.IndexByte(s.text[s.at+1:], '`')
	if n < 0 {
		s.fault(Pos(s.at), "end it with `", "this text has no closing backquote")
		s.emit(badToken, len(s.text))
		return
	}
	s.emit(rawTextToken, s.at+n+2)
}

func (s *scanner) brace(c byte) {
	open := len(s.braces)
	switch {
	case c == '{' && s.opensForeignBody():
		s.foreign()
		return
	case c == '{' && open > 0:
		s.braces = append(s.braces, false)
	case c == '}' && open > 0:
		resumesText := s.braces[open-1]
		s.braces = s.braces[:open-1]
		if resumesText {
			s.quoted()
			return
		}
	}
	s.emit(symbolToken, s.at+1)
}

// opensForeignBody says whether a brace ends the signature of a function in
// another language. In a signature, any other brace starts a record type.
func (s *scanner) opensForeignBody() bool {
	tokens := s.file.tokens
	if s.afterName == 0 || slices.Contains([]string{":", "->", "<"}, tokens[len(tokens)-1].text) {
		return false
	}
	named := s.afterName < len(tokens) && tokens[s.afterName].kind == wordToken
	s.afterName = 0
	return named || s.file.Language != ""
}

func (s *scanner) foreign() {
	const hint = "put the body on its own lines, and end it with } alone in the first column"
	at := s.lineEnd(s.at)
	if strings.TrimSpace(s.text[s.at+1:at]) != "" {
		s.fault(Pos(s.at), hint, "a body in another language starts on the line after its {")
		s.emit(badToken, at)
		return
	}
	for line := range strings.Lines(s.text[at:]) {
		if strings.TrimRight(line, " \t\n") == "}" {
			s.emit(foreignToken, at+1)
			return
		}
		at += len(line)
	}
	s.fault(Pos(s.at), hint, "this body never ends")
	s.emit(badToken, at)
}
