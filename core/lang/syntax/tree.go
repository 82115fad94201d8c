package syntax

// A File is a parsed source.
type File struct {
	Source *Source
	// Language is set for a language file, and Shared is the text before its first fn.
	Language string
	Shared   string
	// Functions holds the fns and the nodes.
	Functions []*Function
	Edges     []*Edge
	tokens    []token
}

// A Name is an identifier. Its text is empty where one may be left out, and was.
type Name struct {
	At
	Text string
}

// At is where a part of the tree is reported.
type At struct{ Pos Pos }

// Start returns the position.
func (a At) Start() Pos { return a.Pos }

// A Function is a fn or a node.
type Function struct {
	// Keyword is "fn", "node", "agent" or "subagent".
	Keyword string
	// Isolated and Sandbox are set by those words before it.
	Isolated, Sandbox bool
	Name              Name
	// Doc is the comment just above it.
	Doc    string
	Params []Param
	// Result is nil when there is none.
	Result *Type
	Uses   []Name
	// Body is nil if Foreign is set, or if the body has a syntax fault.
	Body    *Block
	Foreign *Foreign
	// Broken says that the signature has a syntax fault, so only the name is known.
	Broken bool
}

// Foreign is a function's body in another language.
type Foreign struct {
	// At is the start of the line after the opening brace.
	At
	Language Name
	Body     string
}

// A Param is a parameter, or a field of a record type.
type Param struct {
	Name Name
	Type *Type
}

// A Type is a name with its arguments, a capacity among such arguments, or a record.
type Type struct {
	At
	Name     string
	Args     []*Type
	Capacity int64
	Record   bool
	Fields   []Param
	Optional bool
}

// An Expr is an expression.
type Expr interface{ Start() Pos }

// The expressions.
type (
	// Literal holds an int64, float64, bool or string, or nil for none.
	Literal struct {
		At
		Value any
	}
	// Interpolation is text with values in it.
	Interpolation struct {
		At
		Parts []Expr
	}
	// List is [a, b].
	List struct {
		At
		Items []Expr
	}
	// Composite is Type{name: value}, {name: value} or {"key": value}.
	Composite struct {
		At
		Type    *Type
		Entries []Entry
	}
	// Unary is an operator before a value.
	Unary struct {
		At
		Op string
		X  Expr
	}
	// Binary is an operator between two values.
	Binary struct {
		At
		Op    string
		OpPos Pos
		X, Y  Expr
	}
	// Select is x.name.
	Select struct {
		At
		X    Expr
		Name Name
	}
	// Index is x[index].
	Index struct {
		At
		X, Index Expr
	}
	// Call is f(args) or f<TypeArg>(args).
	Call struct {
		At
		Callee  Expr
		TypeArg *Type
		Args    []Expr
	}
)

// An Entry is one part of a [Composite].
type Entry struct{ Key, Value Expr }

// A Stmt is a statement.
type Stmt interface{ Start() Pos }

// The statements. A [Call] is one too.
type (
	// Block is statements in braces.
	Block struct {
		At
		Stmts []Stmt
		End   Pos
	}
	// Declare is let or var.
	Declare struct {
		At
		Mutable bool
		Name    Name
		Type    *Type
		Value   Expr
	}
	// Assign is target = value. Op is "+" for +=, and so on.
	Assign struct {
		At
		Target, Value Expr
		Op            string
		OpPos         Pos
	}
	// If has a name for "if let name = value". Else is a block, another If or nil.
	If struct {
		At
		Name Name
		Cond Expr
		Then *Block
		Else Stmt
	}
	// For is "for value in x" or "for key, value in x".
	For struct {
		At
		Key, Value Name
		In         Expr
		Body       *Block
	}
	// While loops while its condition holds.
	While struct {
		At
		Cond Expr
		Body *Block
	}
	// Jump is break, continue, return, fail or yield, with its value if it has one.
	Jump struct {
		At
		Keyword string
		Value   Expr
	}
	// Match picks an arm by a value or, with Try, by an outcome.
	Match struct {
		At
		Try     bool
		Subject Expr
		Arms    []Arm
	}
)

// An Arm is a match's cases, the name that they bind, and what they do.
type Arm struct {
	// Cases are names, "else" among them, or literals.
	Cases []Expr
	Bind  Name
	Body  *Block
}
