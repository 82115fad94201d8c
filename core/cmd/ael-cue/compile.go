package main

import (
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/project/compile"
)

func compileProject(dir string) error {
	return answer(func() (any, error) { return compile.Project(dir, packs.Options), nil })
}

func checkOptions(path string) error {
	schema, err := packs.ReadText(path)
	if err != nil {
		return err
	}
	return answer(func() (any, error) { return compile.CheckOptions(path, string(schema)), nil })
}
