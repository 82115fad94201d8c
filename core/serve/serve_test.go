package serve_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/core/serve/records"
	"github.com/ael-lang/ael/schemas/run"
)

// A function stands behind the service as a node does.
type function struct {
	name   string
	limits run.Limits
	body   func(ctx context.Context, request *run.Request, live run.Live)
}

func (f function) Describe() run.Callable { return run.Callable{Name: f.name, Limits: f.limits} }

func (f function) Run(ctx context.Context, request *run.Request, live run.Live) *run.Envelope {
	if f.body != nil {
		f.body(ctx, request, live)
	}
	count := func(n int64) *run.TokenCount { return &run.TokenCount{Status: run.TokensReported, Count: &n} }
	envelope := &run.Envelope{Outcome: run.OK, Started: true, Result: request.Input, Report: &run.Report{
		ElapsedMS: new(5.0), CPUMS: new(4.0), Tokens: &run.Tokens{Input: count(1), Output: count(2), Total: count(3)},
	}}
	if ctx.Err() != nil {
		envelope.Fail(run.Problemf(run.Cancelled, "cancelled"))
	}
	return envelope
}

// A gate is a function whose runs say when they start, and end when told.
type gate struct {
	started chan string
	open    chan struct{}
}

func newGate() gate { return gate{make(chan string, 100), make(chan struct{})} }

func (g gate) function(name string, limits run.Limits) function {
	return function{name, limits, func(ctx context.Context, request *run.Request, _ run.Live) {
		g.started <- string(request.Input)
		select {
		case <-g.open:
		case <-ctx.Done():
		}
	}}
}

func newProject(t *testing.T) *project.Project {
	t.Setenv("AEL_HOME", t.TempDir())
	p := &project.Project{Dir: t.TempDir(), Expose: []string{"echo", "wait", "payroll"}, Secrets: map[string]project.Secret{}}
	p.Callers = map[string]project.Caller{
		"ann": {TokenSecret: "ANN", Tenant: "acme", Calls: []string{"*"}},
		"amy": {TokenSecret: "AMY", Tenant: "acme", Calls: []string{"echo"}},
		"bob": {TokenSecret: "BOB", Tenant: "bolt", Calls: []string{"*"}},
		"cam": {Tenant: "cams", Calls: []string{"echo"}},
	}
	for _, name := range []string{"ANN", "AMY", "BOB"} {
		p.Secrets[name] = project.Secret{Env: name}
		t.Setenv(name, strings.ToLower(name)+"-token")
	}
	return p
}

func start(t *testing.T, p *project.Project, options serve.Options, functions ...function) *serve.Service {
	store := records.Of(p.Dir)
	options.Store, options.Notice = store, func(err error) { t.Error(err) }
	options.More = func(*project.Project, serve.Inner) (more []serve.Runnable) {
		for _, f := range append(functions, function{name: "echo"}, function{name: "payroll"}, function{name: "hidden"}) {
			more = append(more, f)
		}
		return more
	}
	service := serve.New(p, options)
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		service.Upkeep(ctx)
		close(stopped)
	}()
	t.Cleanup(func() {
		stop()
		<-stopped
		service.Close()
		store.Close()
	})
	return service
}

func as(name string) run.Credential { return run.Credential{Channel: "http", Token: name + "-token"} }

func ask(caller run.Credential, call, input string) *run.Request {
	return &run.Request{Caller: caller, Call: call, Input: []byte(input)}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func wantError(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("%s: got error %v, want %v", what, got, want)
	}
}

// begin returns once the run is accepted.
func begin(ctx context.Context, service run.Runner, request *run.Request) (string, <-chan *run.Envelope) {
	id, ended := make(chan string, 1), make(chan *run.Envelope, 1)
	go func() {
		ended <- must(service.Run(ctx, request, run.Live{Events: func(event run.Event) {
			if event.Kind == run.EventAccepted {
				id <- string(event.Data)
			}
		}}))
	}()
	return <-id, ended
}

func detach(t *testing.T, service run.Runner, request *run.Request) string {
	t.Helper()
	id, refused, err := run.Start(t.Context(), service, request)
	if id == "" {
		t.Fatalf("not started: %+v, %v", refused, err)
	}
	return id
}

func TestOnlyDeclaredCallersAreRecognised(t *testing.T) {
	service := start(t, newProject(t), serve.Options{Token: "single-token"})
	for _, stranger := range []run.Credential{
		{}, {Channel: "cli"}, as("eve"), as("single"), {CommonName: "eve"}, {CommonName: "ann"}, {CommonName: "cam", Token: "wrong"},
	} {
		_, err := service.Run(t.Context(), ask(stranger, "echo", "1"), run.Live{})
		wantError(t, "a stranger's run", err, run.ErrUnauthenticated)
	}
	want(t, "by token", must(service.Identify(t.Context(), as("amy"))).Tenant, "acme")
	want(t, "by certificate", must(service.Identify(t.Context(), run.Credential{CommonName: "cam"})).Tenant, "cams")
}

func TestATokenThatTwoCallersShareIsNeithers(t *testing.T) {
	p := newProject(t)
	t.Setenv("BOB", "ann-token")
	service := start(t, p, serve.Options{})
	_, err := service.Identify(t.Context(), as("ann"))
	wantError(t, "the shared token", err, run.ErrUnauthenticated)
	if err := service.CheckTokens(); err == nil || !strings.Contains(err.Error(), "ann and bob") {
		t.Fatalf("got %v", err)
	}
}

func TestACallerRunsOnlyWhatIsExposedAndGranted(t *testing.T) {
	service := start(t, newProject(t), serve.Options{})
	want(t, "calls listed", len(must(service.List(t.Context(), as("amy")))), 1)
	denied := must(service.Run(t.Context(), ask(as("amy"), "payroll", "1"), run.Live{}))
	want(t, "outcome", denied.Outcome, run.Denied)
	want(t, "started", denied.Started, false)
	for _, caller := range []run.Credential{as("ann"), {Channel: "mcp", Owner: true}} {
		_, err := service.Run(t.Context(), ask(caller, "hidden", "1"), run.Live{})
		wantError(t, "a call that is not exposed", err, run.ErrNotFound)
	}
	want(t, "on the command line", must(service.Run(t.Context(), ask(run.CommandLine, "hidden", "1"), run.Live{})).Outcome, run.OK)
	_, err := service.Run(t.Context(), ask(as("amy"), "payrol", "1"), run.Live{})
	want(t, "the hint names a call that is not granted", strings.Contains(run.AsProblem(err, "").Hint, "payroll"), false)
}

func TestARunIsSeenOnlyByItsTenantAndThoseWhoMayCallIt(t *testing.T) {
	g := newGate()
	service := start(t, newProject(t), serve.Options{}, g.function("wait", run.Limits{}))
	ended := detach(t, service, ask(as("ann"), "payroll", "1"))
	must(service.Attach(t.Context(), as("ann"), ended, run.Live{}))
	running := detach(t, service, ask(as("ann"), "wait", "1"))
	for _, id := range []string{ended, running} {
		for _, other := range []run.Credential{as("bob"), as("amy")} {
			_, err := service.Get(t.Context(), other, id)
			wantError(t, "get", err, run.ErrNotFound)
			_, err = service.Attach(t.Context(), other, id, run.Live{})
			wantError(t, "attach", err, run.ErrNotFound)
			wantError(t, "cancel", service.Cancel(t.Context(), other, id), run.ErrNotFound)
			want(t, "recent", len(must(service.Recent(t.Context(), other, 0))), 0)
		}
	}
	for _, caller := range []run.Credential{as("ann"), run.CommandLine} {
		recent := must(service.Recent(t.Context(), caller, 0))
		want(t, "recent runs", len(recent), 2)
		want(t, "newest", recent[0].ID, running)
	}
}

func TestEachSwitchDropsItsPartOfTheReport(t *testing.T) {
	for _, c := range []struct {
		switches project.Reports
		left     string
	}{
		{project.Reports{}, "elapsed cpu input output total"},
		{project.Reports{Hide: []string{"time"}}, "input output total"},
		{project.Reports{Hide: []string{"tokens"}}, "elapsed cpu"},
		{project.Reports{Hide: []string{"tokens.input"}}, "elapsed cpu output total"},
		{project.Reports{Hide: []string{"tokens.output", "tokens.total"}}, "elapsed cpu input"},
		{project.Reports{Hide: []string{"tokens", "time"}}, ""},
		{project.Reports{Off: []string{"grpc"}}, "elapsed cpu input output total"},
		{project.Reports{Off: []string{"http"}}, ""},
		{project.Reports{None: true}, ""},
	} {
		p := newProject(t)
		p.Reports = c.switches
		service := start(t, p, serve.Options{})
		id := detach(t, service, ask(as("ann"), "echo", "1"))
		for _, seen := range []any{
			must(service.Run(t.Context(), ask(as("ann"), "echo", "1"), run.Live{})),
			must(service.Attach(t.Context(), as("ann"), id, run.Live{})),
			must(service.Get(t.Context(), as("ann"), id)),
		} {
			text := string(must(json.Marshal(seen)))
			left := slices.DeleteFunc(strings.Fields("elapsed cpu input output total"), func(field string) bool { return !strings.Contains(text, `"`+field) })
			want(t, text, strings.Join(left, " "), c.left)
		}
	}
}

func TestRecordsHoldNoInputTokenOrKey(t *testing.T) {
	service := start(t, newProject(t), serve.Options{}, function{name: "wait", body: func(_ context.Context, request *run.Request, _ run.Live) {
		request.Input = []byte(`"stored result"`)
	}})
	must(service.Run(t.Context(), ask(as("ann"), "echo", `"canary"`), run.Live{}))
	keyed := ask(as("ann"), "wait", `"canary"`)
	keyed.IdempotencyKey = "canary"
	must(service.Run(t.Context(), keyed, run.Live{}))
	must(service.Recent(t.Context(), as("ann"), 0))
	var all string
	wantError(t, "walk", filepath.WalkDir(os.Getenv("AEL_HOME"), func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path)
		all += string(text)
		return err
	}), nil)
	want(t, "the stored result is on disk", strings.Contains(all, "stored result"), true)
	want(t, "an input, key or token is on disk", strings.Contains(all, "canary") || strings.Contains(all, "ann-token"), false)
}

func TestDrainingEndsWhatRunsAndStartsNothing(t *testing.T) {
	g := newGate()
	service := start(t, newProject(t), serve.Options{}, g.function("wait", run.Limits{}))
	_, first := begin(t.Context(), service, ask(as("ann"), "wait", "1"))
	_, second := begin(t.Context(), service, ask(as("ann"), "wait", "2"))
	patience, giveUp := context.WithCancel(t.Context())
	drained := make(chan struct{})
	go func() {
		service.Drain(patience)
		close(drained)
	}()
	for must(service.Run(t.Context(), ask(as("ann"), "echo", "1"), run.Live{})).Outcome != run.Unavailable {
		continue
	}
	g.open <- struct{}{}
	var left <-chan *run.Envelope
	select {
	case envelope := <-first:
		want(t, "a run that ended in time", envelope.Outcome, run.OK)
		left = second
	case envelope := <-second:
		want(t, "a run that ended in time", envelope.Outcome, run.OK)
		left = first
	}
	giveUp()
	want(t, "a run that did not", (<-left).Outcome, run.Cancelled)
	<-drained
}
