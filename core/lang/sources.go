package lang

import (
	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/syntax"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// A Source is a file as it was checked.
type Source struct{ Path, Language, Text string }

// Sources are what another process needs to make the same program.
func Sources(program *check.Program) (sources []Source) {
	for _, file := range program.Files {
		sources = append(sources, Source{file.Source.Path, file.Language, file.Source.Text})
	}
	return sources
}

// LoadSources makes that program, and reads no file.
func LoadSources(p *project.Project, calls []run.Callable, sources []Source) (*check.Program, error) {
	var files []*syntax.File
	var faults []syntax.Fault
	for _, source := range sources {
		file, found := syntax.Parse(syntax.NewSource(source.Path, source.Text), source.Language)
		files, faults = append(files, file), append(faults, found...)
	}
	program, found := check.Files(p, calls, files)
	if faults = append(faults, found...); len(faults) > 0 {
		return nil, project.Join(problemsOf(faults))
	}
	return program, nil
}
