package sdk

// A Drafter is a [Runtime] that helps "ael draft" to declare a program.
type Drafter interface {
	Drafting() Drafting
}

// Drafting says how to learn a program's interface.
type Drafting struct {
	// Interpreters are where projects keep a runtime of their own, such as
	// ".venv/bin/python". The nearest one above the program becomes runtime.path.
	Interpreters []string

	// Flags, as runtime.flags, make the runtime describe the program and not
	// perform it. ael runs that as a confined call with two arguments: the file
	// to write, and the function that the user asked for, which may be empty.
	// The file holds this JSON, in which any field may be left out:
	//
	//	{"description": "…", "readsStdin": true, "notes": ["for the user"], "calls": [{
	//		"suffix": "subcommand", "description": "…", "entry": "f", "keywords": true,
	//		"input": SHAPE, "result": SHAPE, "stdin": "field",
	//		"args": [{"flag": "-n", "parts": [{"from": "field"}]}, {"parts": [{"text": "--"}]}],
	//		"reads": ["field"], "writes": ["field"], "changes": ["field"], "notes": ["for the user"]}]}
	//
	// Beside "calls", "module" may name a module to run in place of the
	// program, with the "dir" from which it is found unless it is installed.
	// A SHAPE is the JSON of a shape.Shape. Reads, writes and changes are the fields
	// that name files: changes are for those that may exist already, as a log does.
	Flags []string
}
