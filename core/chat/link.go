package chat

import (
	"context"
	"os"
	"os/exec"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/schemas/run"
)

// A link leads through the helper to one pack. Both end when the helper's
// input does: on cancellation, or because this process has died.
type link struct {
	pack *packs.Installed
	// unstarted is nil once the helper has been told of it.
	unstarted *Confined
	helper    *exec.Cmd
	requests  *jsontext.Encoder
	replies   *jsontext.Decoder
	hangUp    context.CancelFunc
}

// dial passes the files on to the pack.
func dial(ctx context.Context, pack *Confined, files ...*os.File) (*link, error) {
	ctx, hangUp := context.WithCancel(ctx)
	l := &link{pack: pack.Pack, unstarted: pack, helper: exec.CommandContext(ctx, home.Helper(Helper)), hangUp: hangUp}
	l.helper.ExtraFiles = files
	if err := l.start(); err != nil {
		hangUp()
		return nil, run.Problemf(run.Unavailable, "cannot start %s: %v", Helper, err).Hintf("%s", packs.Reinstall)
	}
	return l, nil
}

func (l *link) start() error {
	stdin, err := l.helper.StdinPipe()
	if err != nil {
		return err
	}
	stdout, err := l.helper.StdoutPipe()
	if err != nil {
		return err
	}
	l.helper.Cancel, l.helper.WaitDelay = stdin.Close, 5*time.Second
	l.requests, l.replies = jsontext.NewEncoder(stdin), jsontext.NewDecoder(stdout)
	return l.helper.Start()
}

// ask always gives a reply. A link that broke is its fault.
func (l *link) ask(method string, body any) *reply {
	var answer reply
	encoded, err := json.Marshal(body, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		err = json.MarshalEncode(l.requests, Request{Start: l.unstarted, Method: method, Body: encoded})
		l.unstarted = nil
	}
	if err == nil {
		err = json.UnmarshalDecode(l.replies, &answer)
	}
	if err != nil {
		return &reply{Fault: &fault{Outcome: run.Failed, Message: "the pack " + l.pack.Name + " gave no answer: " + err.Error()}}
	}
	return &answer
}

func (l *link) close() {
	l.hangUp()
	_ = l.helper.Wait() // Whatever it had to say was in its replies.
}
