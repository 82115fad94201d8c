package call

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/core/call/parcel"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/project/judge"
	"github.com/ael-lang/ael/schemas/run"
)

// RemotePack reaches workers.
const RemotePack = "execution/remote"

// A Carrier takes a request to a worker, and brings back the envelope.
type Carrier func(ctx context.Context, request *run.Request, live run.Live) *run.Envelope

// A namedPath is one file or folder that an input names.
type namedPath struct{ field, name string }

// Send is [Engine.Run] for a call that is declared on a worker. The input and
// the result are checked here too, and files named by paths travel with the run.
func (e *Engine) Send(ctx context.Context, c *project.Call, request *run.Request, live run.Live, carry Carrier) *run.Envelope {
	began := time.Now()
	a := e.newAttempt(c, request, live)
	defer a.paths.Close()
	sent, staged, err := a.delegate(ctx)
	if err == nil {
		left := time.Now()
		a.envelope = *carry(ctx, sent, run.Live{Events: a.checkedEvents(ctx), Controls: live.Controls})
		a.envelope.Report = divide(a.envelope.Report, time.Since(left))
		if a.envelope.Outcome == run.OK {
			// The work is done, so a late Ctrl-C must not throw its result away.
			err = a.takeResult(context.WithoutCancel(ctx), staged)
		}
	}
	if a.envelope.Files = nil; err != nil {
		a.envelope.Fail(a.problem(ctx, err))
	}
	a.envelope.Report.ElapsedMS = run.Milliseconds(time.Since(began))
	return &a.envelope
}

// delegate makes the request for the worker, and stages the paths that it will write.
func (a *attempt) delegate(ctx context.Context) (*run.Request, map[namedPath]string, error) {
	input, err := a.checkInput(ctx)
	if err != nil {
		return nil, nil, err
	}
	delegation := &run.Delegation{
		ID: a.request.ID, Tenant: a.request.Who.Tenant, Remaining: a.limits.Deadline,
		Permissions: portable(a.call.Permissions, a.project.Dir), Approved: a.call.Confirm,
	}
	staged, err := a.gatherInputs(input, delegation)
	if err == nil {
		err = a.confirm(ctx, input)
	}
	sent := &run.Request{
		Call: a.call.Name, Input: input, Limits: a.limits, Traceparent: a.request.Traceparent, Window: a.request.Window, Delegation: delegation,
	}
	sent.Limits.Concurrency = 0 // It bounds this caller's runs, and not those of the worker's other callers.
	return sent, staged, err
}

func (a *attempt) gatherInputs(input fields, delegation *run.Delegation) (map[namedPath]string, error) {
	staged := map[namedPath]string{}
	files := parcel.Parcel{Room: a.limits.Input - run.Size(len(input)), Omit: a.paths.Withholds}
	for _, field := range slices.Sorted(maps.Keys(a.call.Paths)) {
		rule := a.call.Paths[field]
		if rule.Write {
			delegation.Writes = append(delegation.Writes, field)
		} else {
			delegation.Reads = append(delegation.Reads, field)
		}
		for _, name := range namesIn(input.get(field)) {
			path, err := a.paths.Add(rule, name)
			if err != nil {
				return nil, inField(field, err)
			}
			if rule.Write {
				staged[namedPath{field, name}] = path
			}
			// A folder to write in is there from the start, as it would be here.
			if _, err := os.Stat(path); err == nil || !rule.Write {
				if err := files.Add(field, name, path); err != nil {
					return nil, inField(field, a.cannotTravel(name, err))
				}
			}
		}
	}
	delegation.Files = files.Files
	return staged, nil
}

func (a *attempt) cannotTravel(name string, err error) *run.Problem {
	if errors.Is(err, parcel.ErrFull) {
		return TooLarge(a.limits.Input).Hintf("files that travel to a worker count as input: raise limits.input on both sides")
	}
	return run.Problemf(run.BadInput, "%q cannot be sent to a worker: %v", name, err).Hintf("only plain files and folders can")
}

// namesIn lists the names in a field of paths.
func namesIn(value jsontext.Value) (names []string) {
	if value.Kind() == '[' {
		var list []jsontext.Value
		_ = json.Unmarshal(value, &list)
		for _, each := range list {
			names = append(names, namesIn(each)...)
		}
	}
	if name := ""; value.Kind() == '"' && json.Unmarshal(value, &name) == nil {
		names = append(names, name)
	}
	return names
}

// checkedEvents holds back an item that does not fit, since the worker's types may be looser.
func (a *attempt) checkedEvents(ctx context.Context) func(run.Event) {
	if a.live.Events == nil {
		return nil
	}
	return func(event run.Event) {
		if items := resultShape(a.call).Resolve().Items; event.Kind == run.EventItem && items != nil {
			if _, err := judge.Check(ctx, a.project.Sources, items, event.Data, false); err != nil {
				return
			}
		}
		a.live.Events(event)
	}
}

// divide splits the time that a run was away, as far as the worker's report allows.
func divide(theirs *run.Report, away time.Duration) *run.Report {
	if theirs == nil {
		theirs = &run.Report{}
	}
	if theirs.Tokens == nil {
		theirs.Tokens = run.UnknownTokens()
	}
	if theirs.ElapsedMS != nil {
		there, queued := run.FromMilliseconds(theirs.ElapsedMS), run.FromMilliseconds(theirs.QueuedMS)
		theirs.QueuedMS, theirs.RunningMS, theirs.TransitMS = run.Milliseconds(queued), run.Milliseconds(there-queued), run.Milliseconds(max(0, away-there))
	}
	return theirs
}

// takeResult checks what the worker calls ok, and moves its files into place.
func (a *attempt) takeResult(ctx context.Context, staged map[namedPath]string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(a.limits.Deadline))
	defer cancel()
	if a.request.Window == nil || !a.call.Terminal {
		checked, err := judge.Check(ctx, a.project.Sources, resultShape(a.call), a.envelope.Result, false)
		if err != nil {
			return Misfit(err, run.BadOutput).At(a.call.At("result"))
		}
		a.envelope.Result = checked
	}
	if parcel.Size(a.envelope.Files) > a.limits.Output {
		return a.limitReached("output")
	}
	for _, file := range a.envelope.Files {
		path, asked := staged[namedPath{file.Field, file.Name}]
		if !asked {
			return run.Problemf(run.BadOutput, "the worker sent %q, which the input does not name", file.Name)
		}
		if err := parcel.Lay(filepath.Dir(path), filepath.Base(path), file); err != nil {
			return run.Problemf(run.Failed, "%q could not be written here: %v", file.Name, err)
		}
	}
	return a.paths.Commit()
}

// checkSending is [Engine.Check] for a call on a worker, whose runtime and secrets are the worker's.
func (a *attempt) checkSending(ctx context.Context) []error {
	_, err := packs.Find(ctx, a.project, RemotePack)
	faults := []error{err}
	for _, problem := range CheckCertificates(a.project, a.project.Workers[a.call.On]) {
		faults = append(faults, problem)
	}
	return faults
}

// PackOf names the pack that a call needs on this machine.
func PackOf(c *project.Call) string {
	if c.On != "" {
		return RemotePack
	}
	return c.Pack
}

// CheckCertificates tells once of each TLS file of these peers that cannot be read.
func CheckCertificates(p *project.Project, peers ...project.Worker) (problems []*run.Problem) {
	told := map[string]bool{}
	for _, peer := range peers {
		for _, path := range []string{peer.CA, peer.Certificate, peer.Key} {
			if _, err := packs.ReadText(path); err != nil && !told[path] {
				told[path] = true
				problems = append(problems, run.Problemf(run.Unavailable, "%v", err).At(peer.Position).Hintf("%s", p.CertificateHint()))
			}
		}
	}
	return problems
}

// TakeLate does for an envelope that was asked for later what [Engine.Send] does
// for one that came in time. By then a file of the same name may be newer work,
// so none is replaced. That, like any fault of this machine such as a full disk,
// is an error and no outcome, and the envelope can be taken again.
func (e *Engine) TakeLate(ctx context.Context, c *project.Call, envelope *run.Envelope) error {
	request := &run.Request{}
	if string(envelope.Result) == "null" {
		request.Window = &run.Window{} // For a terminal call, that is how a live session ends.
	}
	a := e.newAttempt(c, request, run.Live{})
	defer a.paths.Close()
	a.envelope = *envelope
	staged := map[namedPath]string{}
	for _, file := range envelope.Files {
		if rule := c.Paths[file.Field]; rule.Write && file.Below == "." {
			path, err := a.paths.Add(project.Path{Under: rule.Under, Write: true}, file.Name)
			if err != nil {
				return run.AsProblem(err, "").Hintf("the run ended with ok; move that away, and ask again")
			}
			staged[namedPath{file.Field, file.Name}] = path
		}
	}
	if envelope.Outcome == run.OK {
		if err := a.takeResult(context.WithoutCancel(ctx), staged); err != nil {
			problem := a.problem(ctx, err)
			if problem.Outcome != run.BadOutput && problem.Outcome != run.Limit {
				return problem.Hintf("the run ended with ok; mend that, and ask again")
			}
			a.envelope.Fail(problem)
		}
	}
	*envelope = a.envelope
	envelope.Files = nil
	return nil
}
