package planning

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/packs/plans"
	"github.com/ael-lang/ael/schemas/packpb"
)

func (p *planning) waiting(w *packpb.Waiting) *plans.Waiting {
	if w == nil || p.Start != "warm" {
		return nil
	}
	for pattern, text := range w.GetUnlessBeside() {
		if p.besideProgram(pattern, text) {
			return nil
		}
	}
	return &plans.Waiting{
		Args: w.GetArgs(), Env: w.GetEnv(), Adapter: w.GetAdapter(), Unless: w.GetUnless(), Forks: w.GetForks(),
		EarlyArgs: w.GetEarlyArgs(), File: w.GetFile(), Extension: w.GetExtension(),
	}
}

// besideProgram reports whether such a file holds the text, or may.
func (p *planning) besideProgram(pattern, text string) bool {
	const mostBytes = 1 << 20
	folder := filepath.Dir(fspath.Resolve(p.declared.GetProgram()))
	entries, err := os.ReadDir(folder)
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool {
		fits, _ := filepath.Match(pattern, entry.Name())
		return !fits
	})
	if len(entries) == 0 {
		p.answer.Watch.Add(folder) // A build may be about to write one.
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		p.answer.Watch.Add(path)
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > mostBytes {
			return true
		}
		if data, err := os.ReadFile(path); err != nil || bytes.Contains(data, []byte(text)) {
			return true
		}
	}
	return err != nil
}
