package toolchain

import (
	"strings"
)

// A Unit is the functions that one .ael file has in one language. They are built together.
type Unit struct {
	// Path is the file's, from the project's folder.
	Path string `json:"path"`
	// Shared is a language file's text before its first function. It starts on line 1.
	Shared    string     `json:"shared"`
	Functions []Function `json:"functions"`
	// Records are those that the signatures reach, each under a name of its own.
	Records []Record `json:"records"`
}

// A Function is a typed signature with a body in the unit's language.
type Function struct {
	Name   string  `json:"name"`
	Params []Field `json:"params"`
	// Result is nil if it gives none.
	Result *Type `json:"result"`
	// Line is the line of the .ael file that Body starts on.
	Line int    `json:"line"`
	Body string `json:"body"`
}

// A Type says what a value is in JSON. Its checks are ael's to make.
type Type struct {
	// Kind is bool, int, float, text, bytes (as base64), json, list, map or record.
	Kind     string `json:"kind"`
	Optional bool   `json:"optional"`
	// Elem is what a list or map holds, and Name says which record it is.
	Elem *Type  `json:"elem,omitzero"`
	Name string `json:"name,omitempty"`
}

// A Record has a name that is a plain word, and fields whose names need not be.
type Record struct {
	Name   string  `json:"name"`
	Fields []Field `json:"fields"`
}

// A Field is a parameter or a part of a record. An absent one may be null or left out.
type Field struct {
	Name string `json:"name"`
	Type *Type  `json:"type"`
}

// A Wrapper is a program around a unit, to be run as a call of the same pack.
//
// Its input is {"function": NAME, "args": {PARAMETER: VALUE}}, and its result
// {"result": VALUE} or {"error": {"type", "message", "trace"}}.
type Wrapper struct {
	// Files go in one folder. A name has no folder in it.
	Files map[string]string `json:"files"`
	// Source is the file that has each body on the same lines as the .ael file.
	// The first "Source:LINE" or "Source(LINE" in a trace, or in what a failed
	// build prints, is where the error is reported.
	Source string `json:"source"`
	// Build runs once, confined, in that folder, which it alone may change.
	Build Step `json:"build"`
	// Program is a path in that folder. Entry is as in a call, and is a
	// function if the pack's plan for it says so.
	Program  string `json:"program"`
	Entry    string `json:"entry"`
	Function bool   `json:"function"`
}

// A Step is a run of the toolchain's runtime.
type Step struct {
	// Program is one of the files. Or else Tool is a pattern for a program of the toolchain's own.
	Program string `json:"program"`
	// Tool and Each are patterns from the folder of the runtime's executable.
	// Where they match in several folders, the last one counts.
	Tool string `json:"tool"`
	// Flags are for the runtime, and Args for the program.
	Flags []string `json:"flags"`
	Args  []string `json:"args"`
	// Each adds an argument for each file that it matches, after EachPrefix.
	Each       string `json:"each"`
	EachPrefix string `json:"eachPrefix"`
}

// Layout writes the shared text and the functions, with each body on the same
// lines as in the .ael file. A function's head and tail are one line each.
func (u *Unit) Layout(shared string, head func(Function) string, tail string) string {
	var text strings.Builder
	text.WriteString(shared)
	line := 1 + strings.Count(shared, "\n")
	for _, f := range u.Functions {
		text.WriteString(strings.Repeat("\n", max(0, f.Line-1-line)))
		text.WriteString(head(f) + "\n" + f.Body + tail)
		line = f.Line + strings.Count(f.Body, "\n")
	}
	return text.String() + "\n"
}

// Hoist splits the shared text for a language that has no # comments. The
// lines that pick takes come first, as one line. The rest keep their places.
func (u *Unit) Hoist(pick func(line string) bool) (picked, rest string) {
	lines := strings.Split(u.Shared, "\n")
	for i, line := range lines {
		statement, _, ended := strings.Cut(line, ";")
		switch {
		case line == "#" || strings.HasPrefix(line, "# "):
			lines[i] = ""
		case ended && pick(line):
			picked, lines[i] = picked+statement+"; ", line[len(statement)+1:]
		}
	}
	return picked, strings.Join(lines, "\n")
}

// Word makes an identifier of a field's name.
func Word(name string) string {
	word := strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= 0xC0 {
			return r
		}
		return '_'
	}, name)
	if word == "" || word[0] <= '9' {
		return "_" + word
	}
	return word
}
