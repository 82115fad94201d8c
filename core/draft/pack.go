package draft

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// A description is what a pack finds in a program. The SDK's Drafting explains it.
type description struct {
	Description string          `json:"description"`
	ReadsStdin  bool            `json:"readsStdin"`
	Notes       []string        `json:"notes"`
	Calls       []describedCall `json:"calls"`
	Module      string          `json:"module"`
	Dir         string          `json:"dir"`
}

type describedCall struct {
	Suffix      string        `json:"suffix"`
	Description string        `json:"description"`
	Entry       string        `json:"entry"`
	Keywords    bool          `json:"keywords"`
	Input       *shape.Shape  `json:"input"`
	Result      *shape.Shape  `json:"result"`
	Stdin       string        `json:"stdin"`
	Args        []project.Arg `json:"args"`
	Reads       []string      `json:"reads"`
	Writes      []string      `json:"writes"`
	Changes     []string      `json:"changes"`
	Notes       []string      `json:"notes"`
}

func (d *drafter) describe(ctx context.Context) (described description, err error) {
	if len(d.pack.DraftFlags) == 0 || len(d.Args) > 0 {
		return described, nil
	}
	c := d.base.Call
	c.Runtime.Flags, c.Decode, c.ResultFile = d.pack.DraftFlags, "json", "description.json"
	c.Args = []project.Arg{{Parts: []project.Value{{ResultFile: true}}}, {Parts: []project.Value{{Text: d.Entry}}}}
	answer, err := d.run(ctx, c, nil)
	if err == nil {
		err = json.Unmarshal(answer, &described)
	}
	if err != nil {
		problem := run.AsProblem(err, run.Failed)
		problem.Message = "cannot read the program's interface: " + problem.Message
		return described, problem
	}
	// The program had a hand in this answer, so it cannot pick just any folder.
	if described.Module != "" && (described.Dir == "" || filepath.IsAbs(described.Dir) && fspath.Within(fspath.Resolve(d.base.Program), described.Dir)) {
		d.base.Dir = cmp.Or(described.Dir, d.project.Dir)
		err = d.base.setModule(described.Module)
	}
	return described, err
}

// propose gives the calls that the pack found, or else the program as it is.
func (d *drafter) propose(described description) (proposals []proposal) {
	for _, found := range described.Calls {
		p := d.base
		p.Name, p.Description, p.notes = project.CallName(p.Name+found.Suffix), found.Description, slices.Concat(p.notes, found.Notes)
		p.Entry, p.Function, p.Keywords, p.Args = found.Entry, found.Entry != "", found.Keywords, found.Args
		p.Input, p.Result, p.Stdin.From = found.Input, found.Result, found.Stdin
		if p.Input != nil && p.Input.Kind == shape.Record && len(p.Input.Fields) == 0 && len(p.Input.PatternFields) == 0 && p.Input.Rest == nil && !p.Function {
			p.Input = nil
		}
		d.grantPaths(&p, found)
		proposals = append(proposals, p)
	}
	if len(proposals) == 0 {
		p := d.whole(described)
		if d.Sample == nil {
			p.notes = slices.Concat(p.notes, described.Notes, []string{"Declare its input and result, or draft again with --sample FILE."})
		}
		proposals = append(proposals, p)
	}
	return proposals
}

func (d *drafter) whole(described description) proposal {
	p := d.base
	p.Description, p.Entry, p.Function = described.Description, d.Entry, d.function
	for _, arg := range d.Args {
		p.Args = append(p.Args, project.Arg{Parts: []project.Value{{Text: arg}}})
	}
	return p
}

func (d *drafter) grantPaths(p *proposal, found describedCall) {
	p.Paths = map[string]project.Path{}
	for _, field := range found.Reads {
		p.Paths[field] = project.Path{Under: d.project.Dir}
	}
	if len(found.Reads) > 0 {
		p.notes = append(p.notes, "A caller can have it read any file in the project. Narrow each under to a folder of data.")
	}
	out := filepath.Join(d.project.Dir, "out")
	for _, field := range slices.Concat(found.Writes, found.Changes) {
		rule := project.Path{Under: out, Write: true, Overwrite: slices.Contains(found.Changes, field)}
		if info, err := os.Lstat(out); err == nil && info.IsDir() {
			p.Paths[field] = rule
		} else {
			p.notes = append(p.notes, `To let it write there, make the folder "out" and add: paths: `+label(field)+": "+pathText(rule, d.project))
		}
	}
}
