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
	return t.receive(t.succeeded("model."+x.Target, t.host.Ask(t.ctx, question)), x.Type, run.BadOutput)
}
