package lang

import (
	"bytes"
	"context"
	"os"
	"path/filepath"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/lang/syntax"
	"github.com/ael-lang/ael/core/project"
)

// ProjectForFormatting gives what [Format] needs, which is little: so ael.cue
// may have faults, and for files that are named there need be none.
func ProjectForFormatting(ctx context.Context, dirFlag string, named bool) (*project.Project, error) {
	if p, err := project.Load(ctx, dirFlag); err == nil {
		return p, nil
	}
	dir, err := project.Find(dirFlag)
	if err != nil && named {
		dir, err = project.Folder(dirFlag)
	}
	return &project.Project{Dir: dir}, err
}

// Format says whether a file is not laid out as it should be, and with write
// replaces it. A file with a syntax fault is left as it is.
func Format(p *project.Project, path string, write bool) (differs bool, err error) {
	file, faults := parse(path, p.Relative(path), languagesOf(p))
	if len(faults) > 0 {
		return false, project.Join(problemsOf(faults))
	}
	before, err := os.ReadFile(path)
	after := []byte(syntax.Format(file))
	if differs = !bytes.Equal(before, after); err != nil || !differs || !write {
		return differs, err
	}
	// A link stays a link.
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return true, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return true, err
	}
	return true, home.Replace(path, after, info.Mode().Perm())
}
