package plans

import (
	"context"

	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/project"
)

// A Description is what a runtime pack says of itself, for "ael draft".
type Description struct {
	Name string `json:"name"`
	// Claims are patterns for the names of the programs that the pack runs.
	Claims []string `json:"claims,omitempty"`
	// Interpreters and DraftFlags are those of the SDK's Drafting.
	Interpreters []string `json:"interpreters,omitempty"`
	DraftFlags   []string `json:"draftFlags,omitempty"`
}

// Describe asks a pack, confined. One that is not a runtime's claims nothing.
func Describe(ctx context.Context, p *project.Project, pack string) (Description, error) {
	installed, err := packs.Find(ctx, p, pack)
	if err != nil || installed.Kind != "runtime" {
		return Description{}, err
	}
	answer, err := askHelper(ctx, &Question{
		Declaration: Declaration{Pack: pack, Project: p.Dir, Dir: p.Dir}, DescribeOnly: true,
		Installed: installed, Private: p.Private(), Frozen: p.Frozen(),
	})
	if err != nil {
		return Description{}, problemOf(ctx, err, &project.Call{})
	}
	return answer.Description, nil
}
