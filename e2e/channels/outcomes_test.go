//go:build linux

package channels

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/runnerpb"
)

type outcomeCase struct {
	call, input string
	outcome     run.Outcome
	status      int
	result      string
}

var outcomeCases = []outcomeCase{
	{"echo", `{"id":` + bigID + `,"note":"<é>\n"}`, run.OK, 200, `{"id":` + bigID + `,"note":"<é>\n"}`},
	{"fails", ``, run.Failed, 422, ``},
	{"echo", `{"id":-1}`, run.BadInput, 400, ``},
	{"echo", `{"id":1,"id":2}`, run.BadInput, 400, ``},
	{"tiny", `{"note":"` + strings.Repeat("x", 100) + `"}`, run.BadInput, 413, ``},
	{"lies", ``, run.BadOutput, 422, ``},
	{"crashes", ``, run.Signaled, 422, ``},
	{"missing", ``, run.NotStarted, 422, ``},
	{"late", ``, run.Deadline, 422, ``},
	{"nap", `{"seconds":602}`, run.Cancelled, 422, ``},
	{"floods", ``, run.Limit, 422, ``},
	{"no_pack", ``, run.Unavailable, 503, ``},
	{"guarded", ``, run.Denied, 403, ``},
	{"far", ``, run.Unknown, 422, ``},
}

// A route makes a call, and returns its envelope and all that came on the wire.
type route func(s *served, c outcomeCase) (run.Envelope, string)

var routes = map[string]route{
	"http": func(s *served, c outcomeCase) (run.Envelope, string) {
		head, body := s.curl(c)
		envelope := decode[run.Envelope](s.t, body)
		wantAll(s.t, head, fmt.Sprintf("http/1.1 %d ", c.status))
		for name, value := range envelope.Report.Headers() {
			wantAll(s.t, head, "\r\n"+name+": "+value+"\r\n")
		}
		return envelope, head + body
	},
	"http, streamed": func(s *served, c outcomeCase) (run.Envelope, string) {
		head, body := s.curl(c, "-H", "Accept: text/event-stream")
		wantAll(s.t, body, "event: outcome\n")
		return decode[run.Envelope](s.t, lastData(body)), head + body
	},
	"http, long": func(s *served, c outcomeCase) (run.Envelope, string) {
		head, body := s.curl(c, "-H", "Prefer: respond-async")
		if strings.HasPrefix(head, "http/1.1 202") {
			body = s.http(200, "GET "+decode[map[string]string](s.t, body)["url"], "", "Prefer: wait=100").body
		}
		return decode[run.Envelope](s.t, body), head + body
	},
	"websocket": func(s *served, c outcomeCase) (run.Envelope, string) { return converse(s.webSocket(), c) },
	"socket":    func(s *served, c outcomeCase) (run.Envelope, string) { return converse(s.socket(), c) },
	"mcp": func(s *served, c outcomeCase) (run.Envelope, string) {
		return fromTool(s.t, s.postMCP(toolCall(1, c.call, cmp.Or(c.input, "{}"))))
	},
	"mcp, stdio": func(s *served, c outcomeCase) (run.Envelope, string) {
		client, _ := stdioMCP(s.t, s.Project, "{}")
		client.say("%s", toolCall(1, c.call, cmp.Or(c.input, "{}")))
		return fromTool(s.t, client.next(`"id":1,`))
	},
	"grpc": grpcurl,
}

// needClient leaves a route out before anything has begun to wait for its call.
func needClient(t *testing.T, route string) {
	channel, _, _ := strings.Cut(route, ",")
	if program, needed := map[string]string{"http": "curl", "grpc": "grpcurl"}[channel]; needed {
		rig.Need(t, program)
	}
}

func (s *served) curl(c outcomeCase, flags ...string) (head, body string) {
	output, err := exec.CommandContext(limited(s.t), rig.Need(s.t, "curl"), append(flags, "-sSi", "--noproxy", "*",
		"--oauth2-bearer", token, "--data-binary", c.input, s.Printed["http"]+"/v1/calls/"+c.call)...).Output()
	check(s.t, err)
	head, body, _ = strings.Cut(string(output), "\r\n\r\n")
	return strings.ToLower(head) + "\r\n", body
}

func converse(p *peer, c outcomeCase) (run.Envelope, string) {
	if c.input != "" {
		c.input = `,"input":` + c.input
	}
	p.say(`{"ref":5,"call":%q%s}`, c.call, c.input)
	message, before := p.until(`"outcome"`)
	wantAll(p.t, message, `{"ref":5,`)
	return decode[run.Envelope](p.t, message), before + message
}

func fromTool(t *testing.T, reply string) (run.Envelope, string) {
	result := toolResultOf(t, reply)
	if result.IsError != (result.Meta.Outcome != run.OK) {
		t.Errorf("isError does not match the outcome: %s", reply)
	}
	if result.IsError {
		wantAll(t, result.Content[0].Text, string(result.Meta.Outcome), result.Meta.Error.Message)
	}
	result.Meta.Result = result.Structured
	return result.Meta, reply
}

func grpcurl(s *served, c outcomeCase) (run.Envelope, string) {
	asked, _ := json.Marshal(map[string]any{"call": c.call, "input_text": c.input, "text": true})
	output, err := exec.CommandContext(limited(s.t), rig.Need(s.t, "grpcurl"), "-plaintext", "-H", "authorization: Bearer "+token,
		"-d", string(asked), s.Printed["grpc"], "ael.v1.Runner/Run").CombinedOutput()
	var got runnerpb.Envelope
	if err != nil || protojson.Unmarshal(output, &got) != nil {
		s.t.Fatalf("%v: %s", err, output)
	}
	envelope := run.Envelope{ID: got.GetId(), Call: got.GetCall(), Outcome: run.Outcome(got.GetOutcome()), Started: got.GetStarted()}
	if got.GetResultText() != "" {
		envelope.Result = jsontext.Value(got.GetResultText())
	}
	if got.ExitCode != nil {
		envelope.ExitCode = new(int(got.GetExitCode()))
	}
	if problem := got.GetError(); problem != nil {
		envelope.Error = &run.Problem{Message: problem.GetMessage(), Path: problem.GetPath(), Limit: problem.GetLimit(), Signal: problem.GetSignal()}
	}
	if report := got.GetReport(); report != nil {
		text, _ := protojson.Marshal(report.GetTokens())
		envelope.Report = &run.Report{ElapsedMS: report.ElapsedMs}
		// Protobuf's JSON writes a 64-bit count as a string.
		if err := json.Unmarshal(text, &envelope.Report.Tokens, json.StringifyNumbers(true)); err != nil {
			s.t.Fatalf("%v: %s", err, text)
		}
	}
	return envelope, string(output)
}

// essence is what must be the same on every channel.
func essence(e *run.Envelope) string {
	problem, report := cmp.Or(e.Error, &run.Problem{}), cmp.Or(e.Report, &run.Report{})
	message := problem.Message
	if e.Outcome == run.Unknown {
		message = "" // It tells how this one link broke.
	}
	text, _ := json.Marshal([]any{
		e.Call, e.Outcome, e.Started, e.ExitCode, string(e.Result), message, problem.Path, problem.Limit, problem.Signal,
		e.Report != nil, report.ElapsedMS != nil, report.Tokens,
	})
	return string(text)
}

func (s *served) commandLine(c outcomeCase) *run.Envelope {
	command := s.Project.Command("call", c.call, "--json", "--input", "-")
	var output, log rig.Output
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(c.input), &output, &log
	if c.input == "" {
		command.Args = command.Args[:len(command.Args)-2]
	}
	check(s.t, command.Start())
	if c.outcome == run.Cancelled {
		nap{s.t, command.Process.Pid, "602"}.await()
		check(s.t, command.Process.Signal(os.Interrupt))
	}
	if _ = command.Wait(); command.ProcessState.ExitCode() != c.outcome.ExitCode() {
		s.t.Fatalf("exit code %d: %s%s", command.ProcessState.ExitCode(), &output, &log)
	}
	return decode[*run.Envelope](s.t, output.String())
}

// cancelNext cancels, by its id, the next nap to begin in any process of the project.
func (s *served) cancelNext() {
	nap{s.t, os.Getpid(), "602"}.await()
	rig.Eventually(s.t, "the run is listed", func() bool {
		runs := s.runs()
		at := slices.IndexFunc(runs, func(record run.Record) bool { return record.Outcome == "" && record.Call == "nap" })
		if at >= 0 {
			s.http(200, "DELETE /v1/runs/"+runs[at].ID, "")
		}
		return at >= 0
	})
}

// A worker runs the call named far.
type worker struct {
	project *rig.Project
	address string
	server  *rig.Server
}

func addWorker(p *rig.Project) *worker {
	p.Must("pack", "add", "execution/remote")
	p.Must("certs")
	far := declarations + `calls: far: _sh & {command: "sleep 601"}` + "\n"
	p.Write("ael.cue", far)
	w := &worker{project: p, address: "127.0.0.1:0"}
	w.start()
	p.Write("ael.cue", far+fmt.Sprintf(`calls: far: on: "far"
workers: far: {address: %q, reconnect: "300ms", tls: {ca: "certs/ca.pem", cert: "certs/caller.pem", key: "certs/caller.key"}}`, w.address))
	return w
}

func (w *worker) start() {
	w.server = w.project.Start("worker", "--listen", w.address, "--tls-ca", "certs/ca.pem", "--tls-cert", "certs/worker.pem", "--tls-key", "certs/worker.key")
	w.address = w.server.Printed["worker"]
}

// doom starts the worker afresh, and returns what kills it once it is running the call.
func (w *worker) doom(t *testing.T) func() {
	kill := func() {
		_ = w.server.Command.Process.Kill()
		<-w.server.Exited
	}
	kill()
	rig.Eventually(t, "the worker's port is free", func() bool {
		listener, err := net.Listen("tcp", w.address)
		return err == nil && listener.Close() == nil
	})
	w.start()
	return func() {
		nap{t, w.server.Command.Process.Pid, "601"}.await()
		kill()
	}
}

func TestEveryChannelGivesTheSameOutcomeResultAndReport(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	worker := addWorker(p)
	s := serveProject(t, p)
	for _, c := range outcomeCases {
		t.Run(c.call+" "+string(c.outcome), func(t *testing.T) {
			var meanwhile sync.WaitGroup
			if c.outcome == run.Unknown {
				meanwhile.Go(worker.doom(t))
			}
			want := s.on(t).commandLine(c)
			meanwhile.Wait()
			if want.Outcome != c.outcome || string(want.Result) != c.result || want.Report.ElapsedMS == nil ||
				!reflect.DeepEqual(want.Report.Tokens, run.UnknownTokens()) {
				t.Fatalf("the command line gave %s", essence(want))
			}
			for _, name := range slices.Sorted(maps.Keys(routes)) {
				t.Run(name, func(t *testing.T) {
					needClient(t, name)
					defer meanwhile.Wait()
					switch c.outcome {
					case run.Cancelled:
						meanwhile.Go(s.on(t).cancelNext)
					case run.Unknown:
						meanwhile.Go(worker.doom(t))
					}
					if got, _ := routes[name](s.on(t), c); essence(&got) != essence(want) || got.ID == "" {
						t.Errorf("got  %s\nwant %s", essence(&got), essence(want))
					}
				})
			}
		})
	}
}

func TestHiddenReportsAppearOnNoChannel(t *testing.T) {
	t.Parallel()
	for reports, hidden := range map[string][]string{
		`hide: ["time", "tokens.total"]`: {"elapsed", "server-timing", "total", "_ms", "duration"},
		`hide: ["tokens"]`:               {"tokens"},
		`false`:                          {"report", "elapsed", "server-timing", "tokens", "duration"},
		`off: ["http", "grpc", "websocket", "socket", "mcp"]`: {"report", "elapsed", "server-timing", "tokens", "duration"},
	} {
		t.Run(reports, func(t *testing.T) {
			s := serve(t, "reports: "+reports)
			for name, route := range routes {
				t.Run(name, func(t *testing.T) {
					envelope, wire := route(s.on(t), outcomeCases[0])
					if envelope.Outcome != run.OK || (envelope.Report != nil) != strings.HasPrefix(reports, "hide") {
						t.Error(wire)
					}
					wantNone(t, strings.ToLower(wire), hidden...)
				})
			}
			wantNone(t, s.http(200, "GET /v1/runs", "").body, hidden...)
			wantNone(t, strings.ReplaceAll(s.http(200, "GET /metrics", "").body, "ael_runs_total", ""), hidden...)
		})
	}
}

func TestALongRunThatWasLostWithItsServerIsUnknown(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	nap := newNap(t, s.Server.Command)
	location := s.http(202, "POST /v1/calls/nap", nap.input(), "Prefer: respond-async").header.Get("Location")
	gone := nap.await()
	check(t, s.Server.Command.Process.Kill())
	<-s.Exited
	gone()
	wantAll(t, serveProject(t, s.Project).http(200, "GET "+location, "", "Prefer: wait=100").body, `"outcome":"unknown"`)
}
