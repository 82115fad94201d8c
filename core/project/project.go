// Package project turns ael.cue into checked declarations and shapes.
//
// It does not link CUE: the ael-cue helper compiles a project, and the result
// is cached for as long as everything it was made from stays the same.
// Every path in a [Project] is absolute unless its comment says otherwise,
// and every default is filled in.
package project

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// A Project is a compiled ael.cue.
type Project struct {
	// Dir has no symbolic links in it.
	Dir string `json:"dir"`
	// Sources are ael.cue and what it includes, as they were compiled.
	Sources []Source `json:"sources"`
	// Calls are in the order written.
	Calls []*Call `json:"calls,omitempty"`
	// Types are the top-level definitions, without their "#".
	Types      map[string]*shape.Shape `json:"types,omitempty"`
	Secrets    map[string]Secret       `json:"secrets,omitempty"`
	Registries map[string]Registry     `json:"registries,omitempty"`
	Callers    map[string]Caller       `json:"callers,omitempty"`
	Workers    map[string]Worker       `json:"workers,omitempty"`
	// Expose names what channels serve.
	Expose  []string `json:"expose,omitempty"`
	Reports Reports  `json:"reports,omitzero"`
	// Mentions are the names in expose and callers that are not calls.
	// Each must turn out to be a node or an agent.
	Mentions []Mention `json:"mentions,omitempty"`
	// Grants are keyed by node.
	Grants map[string]*Grant `json:"grants,omitempty"`
	// Toolchains are keyed by language. Each is what the calls of that language's functions share.
	Toolchains map[string]*Call `json:"toolchains,omitempty"`
	// Deployments are keyed by name.
	Deployments map[string]*Deployment `json:"deployments,omitempty"`
	// Models and Servers, whose tools a model may be offered, are keyed by name.
	Models  map[string]Model `json:"models,omitempty"`
	Servers map[string]*Call `json:"servers,omitempty"`

	// Keys and Authorities are files that this process was given for TLS.
	Keys, Authorities []string `json:"-"`

	// MadeFrom has a [Fingerprint] for each file that was read or looked for.
	MadeFrom map[string]string `json:"madeFrom"`

	// Drafting lets the project use bundled packs that it has not added, and
	// keeps every run confined. Only "ael draft" sets it.
	Drafting bool `json:"-"`

	loader  loader
	setting string
}

// A Mention is a name, and where it is written.
type Mention struct {
	Name     string `json:"name"`
	Position string `json:"position"`
}

// Call returns the call of that name, or nil.
func (p *Project) Call(name string) *Call {
	for _, call := range p.Calls {
		if call.Name == name {
			return call
		}
	}
	return nil
}

// A Source is one CUE file, as UTF-8.
type Source struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// A Call declares how one program runs as a tool.
type Call struct {
	Name string `json:"name"`
	// Positions gives "ael.cue:9:20" for the call ("") and for its fields,
	// such as "program" and "runtime.version".
	Positions   map[string]string `json:"positions"`
	Description string            `json:"description,omitempty"`
	Pack        string            `json:"pack"`
	// Program is as written, with "~" expanded: its pack decides what a bare name means.
	Program string   `json:"program,omitempty"`
	Code    []string `json:"code,omitempty"`
	Entry   string   `json:"entry,omitempty"`
	// Isolate is set for a sandbox fn, which runs in all namespaces of its own or not at all.
	Isolate  bool    `json:"-"`
	Keywords bool    `json:"keywords,omitzero"`
	Runtime  Runtime `json:"runtime,omitzero"`
	// Function says that Entry is a function, and not a main class. Terminal
	// says that the program runs on one. Both follow from the pack's options.
	Function bool `json:"function,omitzero"`
	Terminal bool `json:"terminal,omitzero"`
	// Options is a JSON object of the fields that only the pack knows.
	Options jsontext.Value `json:"options,omitzero"`

	// Input and Result are nil when not declared.
	Input  *shape.Shape `json:"input,omitzero"`
	Result *shape.Shape `json:"result,omitzero"`
	Args   []Arg        `json:"args,omitempty"`
	Stdin  Stdin        `json:"stdin,omitzero"`
	// Decode is "json", "jsonl", "csv", "lines", "text", "bytes" or "none".
	Decode    string `json:"decode"`
	MediaType string `json:"mediaType,omitempty"`
	// ResultFile is a plain name, in the private temporary folder.
	ResultFile string           `json:"resultFile,omitempty"`
	Success    []int            `json:"success"`
	Env        map[string]Value `json:"env,omitempty"`
	Dir        string           `json:"dir"`
	// Paths is keyed by input field.
	Paths       map[string]Path `json:"paths,omitempty"`
	Permissions run.Permissions `json:"permissions,omitzero"`
	Limits      run.Limits      `json:"limits"`

	// Start is "cold", "warm" or "resident".
	Start      string     `json:"start"`
	Prompt     string     `json:"prompt,omitempty"`
	Dialog     []Exchange `json:"dialog,omitempty"`
	Confirm    bool       `json:"confirm,omitzero"`
	On         string     `json:"on,omitempty"`
	Repeatable bool       `json:"repeatable,omitzero"`
}

// At is the position of a field, or of the call if the field is not written.
func (c *Call) At(field string) string {
	if position, ok := c.Positions[field]; ok {
		return position
	}
	return c.Positions[""]
}

// DefaultLimits hold for a call that sets none.
func DefaultLimits() run.Limits {
	return run.Limits{Deadline: run.Duration(time.Minute), Grace: run.Duration(2 * time.Second), Input: 16 << 20, Output: 16 << 20}
}

// A Runtime is the interpreter that a call needs.
type Runtime struct {
	Version string `json:"version,omitempty"`
	// Path is absolute, or a bare name to look up on PATH.
	Path  string   `json:"path,omitempty"`
	Flags []string `json:"flags,omitempty"`
}

// A Value says where a piece of text comes from. With no other field set, it is Text.
type Value struct {
	Text string `json:"text,omitempty"`
	// From is an input field. Dots lead into records.
	From    string `json:"from,omitempty"`
	Secret  string `json:"secret,omitempty"`
	Inherit bool   `json:"inherit,omitzero"`
	// ResultFile stands for the path of the call's result file.
	ResultFile bool `json:"resultFile,omitzero"`
}

// An Arg is one entry of a call's args.
type Arg struct {
	// Parts has one value, or several to be joined.
	Parts []Value `json:"parts"`
	Flag  string  `json:"flag,omitempty"`
	// Once puts the flag before a list's first value, and not before each.
	Once bool `json:"once,omitzero"`
	// Hyphen lets the value start with "-" where an option would stand.
	Hyphen bool `json:"hyphen,omitzero"`
}

// Joins says that a flag and its value are one argument, as in --size=3 and -out:a.dll.
func Joins(flag string) bool { return strings.HasSuffix(flag, "=") || strings.HasSuffix(flag, ":") }

// Stdin says what a program reads. The zero value is nothing.
type Stdin struct {
	// JSON is the whole input.
	JSON bool   `json:"json,omitzero"`
	From string `json:"from,omitempty"`
}

// A Path makes an input field name a file or folder that one run is granted.
type Path struct {
	Under     string `json:"under"`
	Write     bool   `json:"write,omitzero"`
	Overwrite bool   `json:"overwrite,omitzero"`
}

// An Exchange is one step of a dialog with a terminal.
type Exchange struct {
	Expect string `json:"expect"`
	Send   Value  `json:"send"`
}

// A Secret says where to read a value that is never written down here.
type Secret struct {
	Env  string `json:"env,omitempty"`
	File string `json:"file,omitempty"`
	// Unmasked lets it appear in output.
	Unmasked bool   `json:"unmasked,omitzero"`
	Position string `json:"position"`
}

// A Registry is where packs with one first name come from.
type Registry struct {
	// URL is an address, or the path of a folder in the OCI layout.
	URL string `json:"url"`
	// Keys are public key files. A signature by any of them is accepted.
	Keys     []string `json:"keys"`
	Position string   `json:"position"`
}

// A Caller is someone who may use the network channels.
type Caller struct {
	// TokenSecret names a secret. Without it, the caller is known by certificate.
	TokenSecret string `json:"tokenSecret,omitempty"`
	// Device, if set, is the serial line by which alone the caller is known.
	Device string   `json:"device,omitempty"`
	Tenant string   `json:"tenant"`
	Calls  []string `json:"calls"`
}

// A Worker is another ael that runs calls for this one, or a pool of them.
type Worker struct {
	// Address is empty for a pool, which has a Broker and a name there.
	Address string `json:"address,omitempty"`
	Broker  string `json:"broker,omitempty"`
	Pool    string `json:"pool,omitempty"`
	// CA, Certificate and Key are PEM files.
	CA          string `json:"ca"`
	Certificate string `json:"certificate"`
	Key         string `json:"key"`
	// Reconnect is how long to try to get a lost link back.
	Reconnect run.Duration `json:"reconnect"`
	Position  string       `json:"position"`
	// Bundled lets the pack that came with ael lead there, if the project has not added one.
	Bundled bool `json:"-"`
	// HostCommand is what has to run there, if it is a component's host.
	HostCommand string `json:"-"`
}

// Reports says which parts of a report are dropped.
type Reports struct {
	None bool     `json:"none,omitzero"`
	Hide []string `json:"hide,omitempty"`
	Off  []string `json:"off,omitempty"`
}
