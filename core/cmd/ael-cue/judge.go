package main

import (
	"os"

	"cuelang.org/go/cue/cuecontext"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/core/project/compile"
	"github.com/ael-lang/ael/core/project/judge"
	"github.com/ael-lang/ael/core/project/judge/cuejudge"
)

func judgeValue() error {
	var request judge.Request
	if err := json.UnmarshalDecode(jsontext.NewDecoder(os.Stdin), &request); err != nil {
		return err
	}
	return answer(func() (any, error) {
		root, err := compile.Evaluate(cuecontext.New(), request.Sources)
		if err != nil {
			return nil, err
		}
		return cuejudge.Answer(root, request)
	})
}
