package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ael-lang/ael/core/lang/syntax"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/schemas/run"
)

// notFound is the one case of a folder's method that is not an outcome.
const notFound = "not_found"

// tryCases lists what an expression can end in. A fn passes up whatever it meets.
func tryCases(onFolder bool) []string {
	if onFolder {
		return []string{"ok", notFound, "denied", "limit", "failed"}
	}
	var cases []string
	for _, outcome := range []run.Outcome{
		run.OK, run.Failed, run.BadInput, run.BadOutput, run.Signaled, run.NotStarted,
		run.Deadline, run.Cancelled, run.Limit, run.Unavailable, run.Denied, run.Unknown,
	} {
		cases = append(cases, string(outcome))
	}
	return cases
}

// A coverage follows which cases the arms of a match have taken.
type coverage struct {
	// all is nil when the cases are too many to list. Those in extra may be taken, and need not be.
	all, extra []string
	taken      map[string]bool
}

// take reads an arm's cases, spelled as in the source.
func (c *checker) take(cover *coverage, arm syntax.Arm) (cases []string) {
	for _, written := range arm.Cases {
		name := spellCase(written)
		switch known := cover.all == nil && !isName(written) || slices.Contains(cover.all, name) || slices.Contains(cover.extra, name); {
		case name == "":
			c.fault(written.Start(), "use if for any other test", "a case is a name, a whole number or plain text")
		case cover.taken["else"]:
			c.fault(written.Start(), "move else to the end", "this comes after else, so it is never taken")
		case cover.taken[name]:
			c.fault(written.Start(), "remove one", "%s is matched twice", name)
		case !known && name != "else":
			hint := c.suggest(name, cover.all, "write "+strings.Join(append(slices.Clone(cover.all), "else"), ", "))
			c.fault(written.Start(), hint, "%s is not a case of this match", name)
		}
		cover.taken[name], cases = true, append(cases, name)
	}
	return cases
}

func spellCase(written syntax.Expr) string {
	switch x := written.(type) {
	case *syntax.Name:
		return x.Text
	case *syntax.Literal:
		switch value := x.Value.(type) {
		case string:
			return strconv.Quote(value)
		case int64:
			return fmt.Sprint(value)
		}
	}
	return ""
}

func (c *checker) requireCover(s *syntax.Match, cover *coverage) {
	missing := slices.DeleteFunc(slices.Clone(cover.all), func(name string) bool { return cover.taken[name] })
	switch {
	case s.Try && !cover.taken["ok"]:
		c.fault(s.Pos, "add ok(result) => { ... }", "this match does not cover ok")
	case cover.taken["else"]:
	case cover.all == nil:
		c.fault(s.Pos, "add else => { ... }", "this match does not cover every value")
	case len(missing) > 0:
		c.fault(s.Pos, "add those cases, or else => { ... }", "this match does not cover %s", strings.Join(missing, ", "))
	}
}

func (c *checker) match(s *syntax.Match) (Stmt, bool) {
	if !s.Try {
		return c.matchValue(s)
	}
	try, ends := &Try{Subject: c.expr(s.Subject, nil)}, true
	operation, isOperation := try.Subject.(*Operation)
	try.OnFolder = isOperation && strings.HasPrefix(operation.Name, "folder.")
	cover := &coverage{all: tryCases(try.OnFolder), taken: map[string]bool{}}
	if !isOperation {
		cover.extra = []string{notFound}
	}
	for _, written := range s.Arms {
		arm, bound := &Arm{Cases: c.take(cover, written)}, types.ProblemType
		if slices.Contains(arm.Cases, "ok") {
			if bound = try.Subject.Info().Type; written.Bind.Text != "" && (len(arm.Cases) > 1 || bound.Kind == types.Void) {
				bound = c.badType(written.Bind.Pos, "remove the name", "there is not always a result here to give it")
			}
		}
		leave := c.enter()
		if written.Bind.Text != "" {
			arm.Bind = c.bind(written.Bind, &Variable{Type: bound})
		}
		var armEnds bool
		arm.Body, armEnds = c.block(written.Body)
		leave()
		try.Arms, ends = append(try.Arms, arm), ends && armEnds
	}
	if try.Subject.Info().Type.Kind != types.Invalid {
		c.requireCover(s, cover)
	}
	return try, ends
}

func (c *checker) valueCoverage(s *syntax.Match, t *types.Type) *coverage {
	cover := &coverage{taken: map[string]bool{}}
	switch t.Kind {
	case types.Optional:
		cover.all = []string{"some", "none"}
	case types.Bool:
		cover.all = []string{"true", "false"}
	case types.Text, types.Int:
		for _, text := range t.Cases() {
			cover.all = append(cover.all, strconv.Quote(text))
		}
	case types.Invalid:
		return nil
	default:
		c.fault(s.Subject.Start(), "for the outcome of a call, write match try", "match takes a bool, an int, a text or what may be absent, but this is %s", t)
		return nil
	}
	return cover
}

func (c *checker) matchValue(s *syntax.Match) (Stmt, bool) {
	subject := c.value(s.Subject)
	t := subject.Info().Type
	if len(s.Arms) > 0 && spellCase(s.Arms[0].Cases[0]) == "ok" && t.Kind != types.Invalid {
		t = c.badType(s.Subject.Start(), "write match try", "these arms are outcomes, but this matches a value")
	}
	held, cover := &Variable{Type: t}, c.valueCoverage(s, t)
	local := &Local{Typed{s.Pos, t}, held}
	chain, ends := &Switch{}, true
	for _, arm := range s.Arms {
		var tests []Expr
		if cover != nil {
			for i, name := range c.take(cover, arm) {
				tests = append(tests, c.caseTest(local, name, arm.Cases[i]))
			}
		}
		leave := c.enter()
		var body Block
		if arm.Bind.Text != "" {
			if cover != nil && (len(arm.Cases) > 1 || spellCase(arm.Cases[0]) != "some") {
				c.fault(arm.Bind.Pos, "remove the name", "only some(name) gives a value a name here")
			}
			body = Block{&Let{c.bind(arm.Bind, &Variable{Type: t.Present()}), local}}
		}
		rest, armEnds := c.block(arm.Body)
		leave()
		chain.Tests, chain.Bodies = append(chain.Tests, tests), append(chain.Bodies, append(body, rest))
		ends = ends && armEnds
	}
	if cover != nil {
		c.requireCover(s, cover)
	}
	return Block{&Let{held, subject}, chain}, ends
}

func (c *checker) caseTest(subject Expr, name string, written syntax.Expr) Expr {
	pos, t := written.Start(), subject.Info().Type
	switch x, isLiteral := written.(*syntax.Literal); {
	case isLiteral && (t.Kind == types.Int || t.Kind == types.Text):
		return compared("==", subject, c.want(x, t.Plain(), "a case here is"))
	case name == "some":
		return compared("!=", subject, &Const{Typed: Typed{pos, types.NoneType}})
	case name == "none":
		return compared("==", subject, &Const{Typed: Typed{pos, types.NoneType}})
	case name == "true" || name == "false":
		return compared("==", subject, &Const{Typed{pos, types.BoolType}, name == "true"})
	}
	return &Const{Typed{pos, types.BoolType}, true}
}
