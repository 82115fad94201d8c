package doctor

import (
	"context"
	"fmt"
	"os/exec"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/project"
)

// WorkersCommand is the hidden command of ael-serve that prints a [Finding] for each worker.
const WorkersCommand = "examine-workers"

// Workers asks each worker that the project declares what it would run for it.
func Workers(ctx context.Context, p *project.Project) (findings []Finding, err error) {
	if len(p.Workers) == 0 {
		return nil, nil
	}
	output, err := exec.CommandContext(ctx, home.Helper("ael-serve"), "-C", p.Dir, WorkersCommand).Output()
	if err == nil {
		err = json.Unmarshal(output, &findings)
	}
	if err != nil {
		return nil, fmt.Errorf("examine workers: %w", err)
	}
	return findings, nil
}
