// Package sdk is what the author of a pack imports.
//
// A runtime pack implements [Runtime] and calls [ServeRuntime]. It describes,
// and ael performs: the pack sees no input, starts no process and runs confined.
// Its answers are cached, so they may depend on nothing but their arguments.
package sdk

import (
	"path/filepath"

	"github.com/go-json-experiment/json"
)

// A Runtime describes how to use one language runtime.
//
// "ael doctor" calls both methods with no project and no program, to learn the version.
type Runtime interface {
	// Probe says how to ask the runtime who it is. ael runs the probe.
	Probe(Declaration) (Probe, error)
	// Plan turns the probe's standard output into the command that runs the program.
	Plan(d Declaration, probed string) (Plan, error)
}

// A Claimer is a [Runtime] that says which programs are its own.
type Claimer interface {
	// Claims gives patterns for their names, such as "*.rb", or for the
	// interpreter on their first line, such as "#!ruby*".
	Claims() []string
}

// A Declaration is the part of a call that concerns its pack.
type Declaration struct {
	// Project is the folder of ael.cue, and Dir the call's working directory.
	Project, Dir string
	// Program is an absolute path, or empty.
	Program string
	// Command is the program for a pack that executes it directly: a bare name
	// stays bare, to be looked up on PATH.
	Command  string
	Entry    string
	Keywords bool
	// Version is runtime.version, which ael checks. It is for a runtime that has several at once.
	Version string
	// Flags is runtime.flags.
	Flags []string
	// Options is a JSON object of the fields that only this pack knows.
	Options []byte
	// Start is "cold", "warm" or "resident".
	Start string
	// Memory is about the run's memory limit in bytes and never more, or 0 if it has none.
	Memory int64
}

// DecodeOptions fills a struct with JSON tags from the pack's own fields.
func (d Declaration) DecodeOptions(into any) error {
	if len(d.Options) == 0 {
		return nil
	}
	return json.Unmarshal(d.Options, into)
}

// Path makes a path from one of the pack's own fields absolute.
func (d Declaration) Path(written string) string {
	if filepath.IsAbs(written) {
		return written
	}
	return filepath.Join(d.Project, written)
}

// A Probe is a command that makes a runtime print its version and folders.
// It can read its own installation, and can neither write nor use the network.
type Probe struct {
	// Name is the runtime's name for people, such as "Ruby".
	Name string
	// Command is looked up on PATH, unless the call sets runtime.path.
	Command string
	// With neither Args nor Stdin the command is only looked for, and not run.
	Args []string
	// Stdin is a script for a runtime that takes none in its arguments, such as tclsh.
	Stdin string
	Env   map[string]string
	// Stderr says that the runtime answers on standard error too.
	Stderr bool
	// Variables and VersionFiles can change which runtime answers, such as
	// "RBENV_VERSION" and ".ruby-version". The files are looked for in the
	// working directory, above it and in the home folder. A variable's name ends
	// in VERSION, ROOT, HOME or DIR, and a file's has "version" in it.
	Variables, VersionFiles []string
}

// A Plan is the command that runs a program, and what it has to read.
//
// Each path must be one that the probe printed or the declaration names, or lie
// below such a path or in the runtime's installation. Any other is refused.
// Paths that do not exist are passed over.
type Plan struct {
	// Version is what runtime.version is held against, such as "3.1.2".
	Version string
	// Command is the real runtime, if the probed one may be a version manager's shim.
	Command string
	// Args come before the call's own. [TempFolder] and [HomeFolder] may stand
	// in them and in Env.
	Args []string
	Env  map[string]string

	// RuntimeDirs are the runtime's own, readable whole.
	RuntimeDirs []string
	// LinkedDirs hold links to the runtime's settings in /etc, which become readable.
	LinkedDirs []string
	// Libraries are files and folders of the program's, readable whole. One that
	// is the project's or the home folder counts among CodeDirs instead.
	Libraries []string
	// CodeDirs are treated as the program's own folder is: the code files in
	// them are readable, and the subfolders that hold code files.
	CodeDirs []string
	// CodeFiles are patterns for the names of code files, such as "*.rb".
	CodeFiles []string
	// Nearby are names of code files and folders that the runtime looks for
	// beside the program and above it, such as "node_modules".
	Nearby []string
	// Commands are bare names, written in the pack's own fields, that the program
	// may run. Those that are on PATH become readable, with what they need.
	Commands []string
	// Watch are more files and folders whose change makes the plan stale.
	Watch []string

	// Adapter is the source of any code that Args run before the program.
	Adapter string
	// Function says that the adapter calls the entry function. For each line
	// {"args": [...], "keywords": {...}} of standard input, it writes a line
	// {"result": ...} or {"error": {"type", "message", "trace"}} to descriptor 3.
	Function bool
	// Terminal says that the program runs on a pseudo-terminal.
	Terminal bool
	// Missing is how standard error starts when the runtime fails to find a
	// program that only it can look for, such as a module. None of the program has run then.
	Missing string
	// Waiting, if set, lets a warm call's runtime start before the call.
	Waiting *Waiting
}

// These stand for a run's private folders, which are known only when it starts.
const (
	TempFolder = "\x00temp\x00"
	HomeFolder = "\x00home\x00"
)

// A Refusal is an error that points at a field of the declaration.
type Refusal struct {
	// Field is a name such as "entry" or "runtime.path".
	Field string
	// Message is the cause, and Hint the next step.
	Message, Hint string
}

func (r *Refusal) Error() string { return r.Message }
