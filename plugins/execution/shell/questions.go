package main

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// questions say "no", "no match" or "they differ" with status 1.
var questions = []string{"grep", "egrep", "fgrep", "zgrep", "rg", "pgrep", "diff", "cmp", "test", "[", "expr", "which"}

// functions says of each function that a text has declared whether it ends in a question.
type functions map[string]bool

func (f functions) note(node syntax.Node) {
	if declared, ok := node.(*syntax.FuncDecl); ok && declared.Name != nil {
		f[declared.Name.Value] = f.endsInQuestion(declared.Body, false)
	}
}

// endsInQuestion reports whether a statement's status of 1 may be only an answer.
func (f functions) endsInQuestion(statement *syntax.Stmt, inLoop bool) bool {
	last := func(body []*syntax.Stmt, inLoop bool) bool {
		return len(body) > 0 && f.endsInQuestion(body[len(body)-1], inLoop)
	}
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		name := nameOf(statement)
		if len(command.Args) > 0 && command.Args[0].Lit() == "[" {
			name = "["
		}
		return f[name] || slices.Contains(questions, name)
	case *syntax.TestClause, *syntax.ArithmCmd:
		return true
	case *syntax.BinaryCmd:
		// A loop has the status of its last round alone, where `test && act` is a filter.
		// Elsewhere a 1 may be the act's, and nothing would have told of it.
		return f.endsInQuestion(command.Y, inLoop) || inLoop && command.Op == syntax.AndStmt && f.endsInQuestion(command.X, inLoop)
	case *syntax.Block:
		return last(command.Stmts, inLoop)
	case *syntax.Subshell:
		return last(command.Stmts, inLoop)
	case *syntax.ForClause:
		return last(command.Do, true)
	case *syntax.WhileClause:
		return last(command.Do, true)
	case *syntax.IfClause:
		for branch := command; branch != nil; branch = branch.Else {
			if last(branch.Then, inLoop) {
				return true
			}
		}
	}
	return false
}
