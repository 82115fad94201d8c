package call

import (
	"context"
	"strings"
	"testing"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

func TestOnlyALiveTerminalEndsWellWithoutAResult(t *testing.T) {
	t.Setenv("AEL_HOME", t.TempDir())
	engine := NewEngine(&project.Project{Dir: t.TempDir()})
	defer engine.Close()
	ended := func(context.Context, *run.Request, run.Live) *run.Envelope {
		return &run.Envelope{Outcome: run.OK, Started: true, Result: []byte("null")}
	}
	for terminal, want := range map[bool]run.Outcome{true: run.OK, false: run.BadOutput} {
		c := &project.Call{Name: "shell", Terminal: terminal, Decode: "text", Limits: run.Limits{Deadline: 1 << 50, Input: 1 << 20, Output: 1 << 20}}
		if inTime := engine.Send(t.Context(), c, &run.Request{Window: &run.Window{}}, run.Live{}, ended); inTime.Outcome != want {
			t.Errorf("terminal %v, in time: got %s, %v", terminal, inTime.Outcome, inTime.Error)
		}
		late := ended(t.Context(), nil, run.Live{})
		if err := engine.TakeLate(t.Context(), c, late); err != nil || late.Outcome != want {
			t.Errorf("terminal %v, asked for later: got %s, %v, %v", terminal, late.Outcome, late.Error, err)
		}
	}
}

func TestAFaultOfThisMachineDoesNotSettleALateRun(t *testing.T) {
	t.Setenv("AEL_HOME", t.TempDir())
	dir := t.TempDir()
	engine := NewEngine(&project.Project{Dir: dir})
	defer engine.Close()
	c := &project.Call{
		Name: "draw", Decode: "text", Limits: run.Limits{Deadline: 1 << 50, Input: 1 << 20, Output: 1 << 20},
		Paths: map[string]project.Path{"to": {Under: dir, Write: true}},
	}
	for name, writable := range map[string]bool{strings.Repeat("long", 100): false, "short": true} {
		folder := name[:4]
		late := &run.Envelope{Outcome: run.OK, Started: true, Result: []byte(`"done"`), Files: []run.File{
			{Field: "to", Name: folder, Below: ".", Folder: true}, {Field: "to", Name: folder, Below: name},
		}}
		if err := engine.TakeLate(t.Context(), c, late); (err == nil) != writable || late.Outcome != run.OK {
			t.Errorf("%s: got %s, %v, %v", folder, late.Outcome, late.Error, err)
		}
	}
}
