package eval

import (
	"strings"

	"github.com/ael-lang/ael/core/chat"
	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/core/lang/value"
	"github.com/ael-lang/ael/schemas/run"
)

func (t *thread) ask(x *check.Operation, args []value.Value) value.Value {
	question := &chat.Question{Model: x.Target, System: args[0].Text(), Text: args[1].Text()}
	// A declared type of text may have cases or a pattern, which the model has to be told.
	if x.Type.Kind != types.Text || x.Type.Shape != nil {
		question.Answer = x.Type.Describe()
	}
	for _, tool := range args[2:] {
		if server, found := strings.CutPrefix(tool.Text(), check.ServerPrefix); found {
			question.Servers = append(question.Servers, server)
		} else {
			question.Calls = append(question.Calls, tool.Text())
		}
	}
	answer := t.succeeded("model."+x.Target, t.host.Ask(t.ctx, question))
	defer blameModel()
	return t.receive(answer, x.Type, run.BadOutput)
}

// blameModel replaces a mismatch's hint, which speaks to whoever wrote the value.
func blameModel() {
	thrown := recover()
	if problem, ok := thrown.(*run.Problem); ok && problem.Outcome == run.BadOutput {
		problem.Hint = "the model's answer does not fit its type: say more in the prompt, use a model that follows a JSON Schema, or take bad_output with match try"
	}
	if thrown != nil {
		panic(thrown)
	}
}
