// Package check turns parsed files into a typed [Program], or into every fault
// that they have. It runs nothing.
//
// In a program, names are resolved and each conversion is spelled out, so the
// evaluator meets no type error and decides nothing about types.
//
// To add an effect, give its namespace a case in checker.call, return an
// [Operation], record what it needs with checker.need, and perform it in package eval.
package check

import (
	"github.com/ael-lang/ael/core/lang/library"
	"github.com/ael-lang/ael/core/lang/syntax"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/schemas/run"
)

// A Program is a project's functions and nodes, in the order of their files.
type Program struct {
	Files     []*syntax.File
	Functions []*Function
	Edges     map[string]*Edge
}

// A Function is a fn or a node.
type Function struct {
	Name   string
	Syntax *syntax.Function
	File   *syntax.File
	Params []*Variable
	// Result is [types.VoidType] when there is none. For a stream it is a list of what is yielded.
	Result *types.Type
	Stream bool
	// Body is nil for a function in another language.
	Body []Stmt

	usesStorage bool
	needs       []Need
	callees     []callSite
	connections []*Connection
	// task is the type that spawning it gives.
	task *types.Type
}

// IsNode says whether the function can be run from outside.
func (f *Function) IsNode() bool { return f.IsComponent() && !f.IsSubagent() }

// Position is where the function is declared.
func (f *Function) Position() string { return f.File.Source.Position(f.Syntax.Name.Pos) }

// A Variable is a parameter or a local.
type Variable struct {
	Name    string
	Type    *types.Type
	mutable bool
	// connection is set for the name of a connected edge.
	connection *Connection
	// Updated says that an assignment changes a part of its list or map.
	Updated bool
}

// An Expr is a typed expression.
type Expr interface{ Info() *Typed }

// Typed is what every expression has.
type Typed struct {
	Pos  syntax.Pos
	Type *types.Type
}

// Info returns t.
func (t *Typed) Info() *Typed { return t }

// The expressions.
type (
	// Const holds an int64, float64, bool or string, or nil for none.
	Const struct {
		Typed
		Value any
	}
	// Local reads a variable.
	Local struct {
		Typed
		Variable *Variable
	}
	// Concat joins texts, numbers and bools into a text.
	Concat struct {
		Typed
		Parts []Expr
	}
	// MakeList is a list of its items.
	MakeList struct {
		Typed
		Items []Expr
	}
	// MakeMap has a key and then a value for each entry.
	MakeMap struct {
		Typed
		Pairs []Expr
	}
	// MakeRecord puts each value, in the order written, in the field of the same place in Fields.
	MakeRecord struct {
		Typed
		Fields []int
		Values []Expr
	}
	// Not negates a bool. The other unary operators become binary ones.
	Not struct {
		Typed
		X Expr
	}
	// Binary has two operands of one type, but for "??". Pos is the operator's.
	Binary struct {
		Typed
		Op   string
		X, Y Expr
	}
	// Field reads a record.
	Field struct {
		Typed
		X     Expr
		Index int
	}
	// Index reads a list, bytes or a map.
	Index struct {
		Typed
		X, Key Expr
	}
	// With is X with one part replaced. The key of a record is the index of a field.
	With struct {
		Typed
		X, Key, Value Expr
	}
	// Convert makes X a value of its own type, or ends in Outcome.
	Convert struct {
		Typed
		X        Expr
		Relation types.Relation
		Outcome  run.Outcome
	}
	// Call runs a function of the program.
	Call struct {
		Typed
		Function *Function
		Args     []Expr
	}
	// LibraryCall runs a function of the library.
	LibraryCall struct {
		Typed
		Name     string
		Function library.Function
		Args     []Expr
	}
	// Operation is what needs the host, or the types of its arguments.
	Operation struct {
		Typed
		// Name is such as "call" or "folder.write", and Target is the call or folder that it names.
		Name, Target string
		Args         []Expr
	}
)

// A Stmt is one of the statements below, or an [Expr] whose value is dropped.
type Stmt any

// The statements.
type (
	// Let makes a variable.
	Let struct {
		Variable *Variable
		Value    Expr
	}
	// Set assigns to a whole variable.
	Set Let
	// Block ends the variables made in it.
	Block []Stmt
	// Switch runs the first body that has a test that holds. It is a match on a value.
	Switch struct {
		Tests  [][]Expr
		Bodies []Block
	}
	// If picks a block.
	If struct {
		Cond       Expr
		Then, Else Block
	}
	// While loops.
	While struct {
		Cond Expr
		Body Block
	}
	// For walks a list or a map. Key may be nil.
	For struct {
		Key, Value *Variable
		In         Expr
		Body       Block
	}
	// Jump is break, continue, return or fail.
	Jump struct {
		Pos     syntax.Pos
		Keyword string
		Value   Expr
	}
	// Try has an arm for each case that its subject can end in.
	Try struct {
		Subject Expr
		// OnFolder says that the subject is a folder's method, whose cases are not the outcomes.
		OnFolder bool
		Arms     []*Arm
	}
)

// An Arm takes some cases of a [Try], or with "else" all that are left.
type Arm struct {
	Cases []string
	// Bind gets the result or the problem. It may be nil.
	Bind *Variable
	Body Block
}
