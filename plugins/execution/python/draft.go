package main

import (
	_ "embed"

	"github.com/ael-lang/ael/schemas/sdk"
)

var (
	//go:embed draft_types.py
	draftTypesSource string
	//go:embed draft_argparse.py
	draftArgparseSource string
	//go:embed draft.py
	draftSource string
)

// draftPrelude keeps a json.py in the working directory from standing for the real one.
const draftPrelude = "from __future__ import annotations\nimport sys\nsys.path = [path for path in sys.path if path]\n"

func (python) Drafting() sdk.Drafting {
	return sdk.Drafting{
		Interpreters: []string{".venv/bin/python", "venv/bin/python"},
		Flags:        []string{"-c", draftPrelude + draftTypesSource + draftArgparseSource + draftSource},
	}
}
