package main

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ael-lang/ael/schemas/sdk"
)

// A shell takes a pipeline's status from its last command, so `cat missing | wc -l`
// is a good 0. Its own cure, pipefail, will not do: dash lacks it, it takes
// `yes | head -1` for a failure, and it changes which way an `if` goes.
//
// So each earlier command gets a trap that looks at how it ended, and tells the
// shell of a failure with SIGURG, which is harmless if that shell has gone.
// All of this is one line, so that the text keeps its line numbers.
const adapter = `trap 'exit 125' URG; ` +
	`_ael_is() { return "$1"; }; ` +
	// A pipe can be tested only by writing to it. A space with no newline is no line to its reader.
	`_ael_heard() { printf ' '; }; ` +
	// 141 and 269 stand for SIGPIPE. The arguments: the status, the highest that is no failure, a test of the pipe, and a name.
	`_ael_ended() { [ "$1" -ne 141 ] && [ "$1" -ne 269 ] && [ "$1" -gt "$2" ] && ($3) 2>/dev/null || return 0; kill -s URG $$; ` +
	`echo "$4 failed in a pipeline, with status $1; if that is no failure, write: { COMMAND || true; } | ..." >&2; }; `

var (
	// stopsEarly finds the commands that may leave their input unread.
	stopsEarly = regexp.MustCompile(`(?s)^\S*(head\b|grep\b.*\s(-\w*[qmlL]|--(quiet|silent|max-count|files-with))|sed\b.*[qQ]|awk\b.*exit)`)
	dialects   = map[string]syntax.LangVariant{"zsh": syntax.LangZsh, "ksh": syntax.LangMirBSDKorn, "mksh": syntax.LangMirBSDKorn}

	minded    = regexp.MustCompile(`pipefail|PIPESTATUS|pipestatus`)
	plainName = regexp.MustCompile(`^[\w.+-]+$`)
)

type insertion struct {
	at   uint
	text string
}

// watchPipelines returns a text that fails if an earlier command of a pipeline
// does. One that has no pipeline, or minds them itself, is returned as it is.
func watchPipelines(shell, text string) (string, error) {
	if !strings.Contains(text, "|") || minded.MatchString(text) {
		return text, nil
	}
	file, err := syntax.NewParser(syntax.Variant(cmp.Or(dialects[shell], syntax.LangBash))).Parse(strings.NewReader(text), "")
	if err != nil {
		return "", &sdk.Refusal{
			Field: "command", Message: "the command cannot be read, at " + err.Error(),
			Hint: "correct it; if " + shell + " does take it, move it to a script and name that here",
		}
	}
	var insertions []insertion
	known := functions{}
	tested, readers := map[syntax.Node]bool{}, map[*syntax.BinaryCmd][]*syntax.Stmt{}
	syntax.Walk(file, func(node syntax.Node) bool {
		statement, ok := node.(*syntax.Stmt)
		if ok && statement.Background {
			return false // Nothing waits for it, and a script may end it on purpose.
		}
		known.note(node)
		for _, part := range testedParts(node, tested[node]) {
			tested[part] = true
		}
		if pipe := pipeOf(node); pipe != nil && !tested[node] {
			later := append([]*syntax.Stmt{pipe.Y}, readers[pipe]...)
			readers[pipeOf(pipe.X.Cmd)] = later
			insertions = append(insertions, watch(pipe, later, known, text)...)
		}
		return true
	})
	if len(insertions) == 0 {
		return text, nil
	}
	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.at, b.at) })
	watched, from := []string{adapter}, uint(0)
	for _, each := range insertions {
		watched, from = append(watched, text[from:each.at], each.text), each.at
	}
	return strings.Join(watched, "") + text[from:], nil
}

// testedParts are those parts of a node whose status the text itself looks at, as an `if` does.
func testedParts(node syntax.Node, isTested bool) (parts []syntax.Node) {
	var statements []*syntax.Stmt
	switch node := node.(type) {
	case *syntax.Stmt:
		if isTested || node.Negated {
			return []syntax.Node{node.Cmd}
		}
	case *syntax.IfClause:
		statements = node.Cond
	case *syntax.WhileClause:
		statements = node.Cond
	case *syntax.BinaryCmd:
		if isTested {
			statements = []*syntax.Stmt{node.X, node.Y}
		} else if node.Op == syntax.OrStmt {
			statements = []*syntax.Stmt{node.X}
		}
	}
	for _, statement := range statements {
		parts = append(parts, statement)
	}
	return parts
}

func pipeOf(node syntax.Node) *syntax.BinaryCmd {
	if pipe, ok := node.(*syntax.BinaryCmd); ok && (pipe.Op == syntax.Pipe || pipe.Op == syntax.PipeAll) {
		return pipe
	}
	return nil
}

// watch wraps the command before a pipe. It has a subshell anyway, so the brackets change nothing.
func watch(pipe *syntax.BinaryCmd, later []*syntax.Stmt, known functions, text string) []insertion {
	writer := pipe.X
	if earlier := pipeOf(writer.Cmd); earlier != nil {
		writer = earlier.Y
	}
	if pipe.Op == syntax.PipeAll || slices.ContainsFunc(writer.Redirs, takesErrors) {
		return nil
	}
	start := writer.Pos()
	name, highest, test := nameOf(writer), 0, ":"
	if known.endsInQuestion(writer, false) {
		highest = 1
	}
	// Python, Node and curl fail with a status of their own once nobody reads.
	if slices.ContainsFunc(later, func(reader *syntax.Stmt) bool { return stopsEarly.MatchString(commandText(reader, text)) }) {
		if slices.ContainsFunc(later, func(reader *syntax.Stmt) bool { return nameOf(reader) == "" }) {
			return nil // A loop could act on what the test writes.
		}
		test = "_ael_heard"
	}
	trap := fmt.Sprintf(`trap '_ael_ended $? %d %s "%s"' EXIT; `, highest, test, cmp.Or(name, "the command at "+start.String()))
	if strings.Contains(text, "$?") || strings.Contains(text, "${?") {
		trap = `_ael_was=$?; ` + trap + `_ael_is $_ael_was && :; `
	}
	return []insertion{{start.Offset(), " ( " + trap}, {pipe.OpPos.Offset(), " ) "}}
}

// takesErrors is true of such as 2>&1, with which an author says that the command may fail.
func takesErrors(r *syntax.Redirect) bool {
	return r.N != nil && r.N.Value == "2" || r.Op == syntax.RdrAll || r.Op == syntax.AppAll
}

// commandText is a plain command as it is written, from its program's name on.
func commandText(statement *syntax.Stmt, text string) string {
	if nameOf(statement) == "" {
		return ""
	}
	call := statement.Cmd.(*syntax.CallExpr)
	return text[call.Args[0].Pos().Offset():call.End().Offset()]
}

// nameOf is the program that a statement runs, if that is plain to see.
func nameOf(statement *syntax.Stmt) string {
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() != "" {
		return plainName.FindString(path.Base(call.Args[0].Lit()))
	}
	return ""
}
