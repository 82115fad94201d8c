package project

import (
	"context"
	"time"
)

// LoadWith is [Load] with another helper and another bound on its time.
func LoadWith(ctx context.Context, dir, helper string, patience time.Duration) (*Project, error) {
	compiled, err := loader{helper: helper, patience: patience}.load(ctx, dir)
	if err != nil {
		return nil, err
	}
	return compiled.Project, Join(compiled.Problems)
}
