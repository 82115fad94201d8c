package install

import (
	"context"
	"io"

	"github.com/ael-lang/ael/core/project"
)

// A Project is what installing needs to know of one.
type Project struct {
	Dir        string
	Registries map[string]project.Registry
	// Progress may be nil.
	Progress Progress
}

// Progress is told of a download. It is given each byte, and closed at the end.
type Progress func(name string, size int64) io.WriteCloser

// Open finds the project. Its calls may have faults, which a pack may be about to mend.
func Open(ctx context.Context, dirFlag string) (*Project, error) {
	dir, err := project.Find(dirFlag)
	if err != nil {
		return nil, err
	}
	registries, err := project.Registries(ctx, dir)
	return &Project{Dir: dir, Registries: registries}, err
}

// OpenIfAny is like [Open], but outside a project it gives one with no registries.
func OpenIfAny(ctx context.Context, dirFlag string) (*Project, error) {
	if _, err := project.Find(dirFlag); err != nil && dirFlag == "" {
		return &Project{}, nil
	}
	return Open(ctx, dirFlag)
}
