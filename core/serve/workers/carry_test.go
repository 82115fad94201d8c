package workers

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// A forgetful worker has a run's record and not its result, as after a full disk.
type forgetful struct {
	run.Runner
	asked func()
}

func (f forgetful) Attach(_ context.Context, _ run.Credential, id string, live run.Live) (*run.Envelope, error) {
	f.asked()
	live.Events(run.Event{Kind: run.EventAccepted, Data: []byte(id)})
	return nil, run.Refuse(run.ErrNotFound, run.Problemf("", "its result is not stored"))
}

func TestAWorkerThatHasLostAResultIsAskedOnce(t *testing.T) {
	waiting, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	times := 0
	worker := forgetful{asked: func() {
		if times++; times > 1 {
			giveUp()
		}
	}}
	lost := &trip{
		project: &project.Project{Workers: map[string]project.Worker{"w": {Reconnect: run.Duration(time.Hour)}}}, call: &project.Call{On: "w"},
		request: run.Request{Delegation: &run.Delegation{ID: "id"}}, expires: time.Now().Add(time.Hour),
	}
	got := lost.recover(waiting, worker, io.EOF)
	if times != 1 || got.Outcome != run.Unknown || !strings.Contains(got.Error.Message, "not stored") {
		t.Errorf("after %d questions, got %s: %v", times, got.Outcome, got.Error)
	}
}
