package rpc

import (
	"cmp"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/ael-lang/ael/schemas/run"
	pb "github.com/ael-lang/ael/schemas/run/runnerpb"
)

// valid makes text fit for a protobuf string, which refuses broken UTF-8.
func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func requestToProto(r *run.Request) *pb.Request {
	return &pb.Request{
		Call: valid(r.Call), Input: r.Input, Limits: limitsToProto(r.Limits), Detach: r.Detach,
		IdempotencyKey: valid(r.IdempotencyKey), Traceparent: valid(r.Traceparent), Window: windowToProto(r.Window),
		Delegation: delegationToProto(r.Delegation),
	}
}

func requestFromProto(r *pb.Request, caller run.Credential, traceparent string) (*run.Request, error) {
	request := &run.Request{
		Caller: caller, Call: r.GetCall(), Input: r.GetInput(), Detach: r.GetDetach(),
		IdempotencyKey: r.GetIdempotencyKey(), Traceparent: cmp.Or(r.GetTraceparent(), traceparent),
		Window: windowFromProto(r.GetWindow()), Delegation: delegationFromProto(r.GetDelegation()),
	}
	if r.GetInputText() != "" {
		if len(request.Input) > 0 {
			return nil, run.Problemf("", "the request has both input and input_text").Hintf("send one of them")
		}
		request.Input = []byte(r.GetInputText())
	}
	for name, text := range r.GetLimits() {
		if err := request.Limits.Set(name, text); err != nil {
			return nil, err
		}
	}
	return request, nil
}

func limitsToProto(l run.Limits) map[string]string {
	if l == (run.Limits{}) {
		return nil
	}
	written := map[string]string{}
	for name, limit := range map[string]run.Duration{"deadline": l.Deadline, "grace": l.Grace, "cpu": l.CPU} {
		if limit > 0 {
			written[name] = limit.String()
		}
	}
	for name, limit := range map[string]run.Size{"input": l.Input, "output": l.Output, "memory": l.Memory, "temp": l.Temp} {
		if limit > 0 {
			written[name] = limit.String()
		}
	}
	for name, limit := range map[string]int64{"processes": int64(l.Processes), "concurrency": int64(l.Concurrency), "tokens": l.Tokens} {
		if limit > 0 {
			written[name] = strconv.FormatInt(limit, 10)
		}
	}
	return written
}

func windowToProto(w *run.Window) *pb.Window {
	if w == nil {
		return nil
	}
	return &pb.Window{Rows: int32(w.Rows), Columns: int32(w.Columns), Plain: w.Plain}
}

func windowFromProto(w *pb.Window) *run.Window {
	if w == nil {
		return nil
	}
	return &run.Window{Rows: int(w.GetRows()), Columns: int(w.GetColumns()), Plain: w.GetPlain()}
}

// EnvelopeToProto is an envelope as it travels. It shares the result's bytes.
func EnvelopeToProto(e *run.Envelope) *pb.Envelope {
	if e == nil {
		return nil
	}
	sent := &pb.Envelope{
		Id: e.ID, Call: valid(e.Call), Outcome: string(e.Outcome), Started: e.Started, Result: e.Result,
		Error: ProblemToProto(e.Error), Stdout: outputToProto(e.Stdout), Stderr: outputToProto(e.Stderr),
		Enforced: e.Enforced, Report: reportToProto(e.Report), Files: filesToProto(e.Files), Spent: e.Spent,
	}
	if e.ExitCode != nil {
		sent.ExitCode = new(int64(*e.ExitCode))
	}
	return sent
}

func envelopeFromProto(e *pb.Envelope) *run.Envelope {
	if e == nil {
		return nil
	}
	outcome := run.Outcome(e.GetOutcome())
	envelope := &run.Envelope{
		ID: e.GetId(), Call: e.GetCall(), Outcome: outcome, Started: e.GetStarted(), Result: e.GetResult(),
		Error: problemFromProto(e.GetError(), outcome), Stdout: outputFromProto(e.GetStdout()), Stderr: outputFromProto(e.GetStderr()),
		Enforced: e.GetEnforced(), Report: reportFromProto(e.GetReport()), Files: filesFromProto(e.GetFiles()), Spent: e.GetSpent(),
	}
	if e.ExitCode != nil {
		envelope.ExitCode = new(int(e.GetExitCode()))
	}
	return envelope
}

// ProblemToProto is a problem as it travels.
func ProblemToProto(p *run.Problem) *pb.Problem {
	if p == nil {
		return nil
	}
	return &pb.Problem{
		Message: valid(p.Message), Hint: valid(p.Hint), Position: valid(p.Position), Path: valid(p.Path), Limit: p.Limit,
		Signal: p.Signal, Type: valid(p.Type), Trace: valid(p.Trace), Cause: string(p.Cause), Excerpt: valid(p.Excerpt),
	}
}

func problemFromProto(p *pb.Problem, outcome run.Outcome) *run.Problem {
	if p == nil {
		return nil
	}
	return &run.Problem{
		Outcome: outcome, Message: p.GetMessage(), Hint: p.GetHint(), Position: p.GetPosition(), Path: p.GetPath(), Limit: p.GetLimit(),
		Signal: p.GetSignal(), Type: p.GetType(), Trace: p.GetTrace(), Cause: run.Outcome(p.GetCause()), Excerpt: p.GetExcerpt(),
	}
}

func outputToProto(s *run.Stream) *pb.Output {
	if s == nil {
		return nil
	}
	return &pb.Output{Text: s.Text, Bytes: s.Bytes, Kept: s.Kept, Produced: s.Produced}
}

func outputFromProto(s *pb.Output) *run.Stream {
	if s == nil {
		return nil
	}
	return &run.Stream{Text: s.Text, Bytes: s.GetBytes(), Kept: s.GetKept(), Produced: s.GetProduced()}
}

func reportToProto(r *run.Report) *pb.Report {
	if r == nil {
		return nil
	}
	sent := &pb.Report{
		ElapsedMs: r.ElapsedMS, CpuMs: r.CPUMS, PeakMemory: r.PeakMemory,
		QueuedMs: r.QueuedMS, TransitMs: r.TransitMS, RunningMs: r.RunningMS,
	}
	if t := r.Tokens; t != nil {
		sent.Tokens = &pb.Tokens{Input: countToProto(t.Input), Output: countToProto(t.Output), Total: countToProto(t.Total)}
	}
	return sent
}

func reportFromProto(r *pb.Report) *run.Report {
	if r == nil {
		return nil
	}
	report := &run.Report{
		ElapsedMS: r.ElapsedMs, CPUMS: r.CpuMs, PeakMemory: r.PeakMemory,
		QueuedMS: r.QueuedMs, TransitMS: r.TransitMs, RunningMS: r.RunningMs,
	}
	if t := r.GetTokens(); t != nil {
		report.Tokens = &run.Tokens{Input: countFromProto(t.GetInput()), Output: countFromProto(t.GetOutput()), Total: countFromProto(t.GetTotal())}
	}
	return report
}

func countToProto(c *run.TokenCount) *pb.TokenCount {
	if c == nil {
		return nil
	}
	return &pb.TokenCount{Status: string(c.Status), Count: c.Count}
}

func countFromProto(c *pb.TokenCount) *run.TokenCount {
	if c == nil {
		return nil
	}
	return &run.TokenCount{Status: run.TokenStatus(c.GetStatus()), Count: c.Count}
}

func recordToProto(r *run.Record) *pb.Record {
	return &pb.Record{
		Id: r.ID, Call: r.Call, Caller: valid(r.Caller), Tenant: valid(r.Tenant), Channel: r.Channel, Began: timestamppb.New(r.Began),
		Outcome: string(r.Outcome), ElapsedMs: r.ElapsedMS, Envelope: EnvelopeToProto(r.Envelope), Worker: r.Worker, OnBehalfOf: valid(r.OnBehalfOf), Left: r.Left,
	}
}

func recordFromProto(r *pb.Record) run.Record {
	return run.Record{
		ID: r.GetId(), Call: r.GetCall(), Caller: r.GetCaller(), Tenant: r.GetTenant(), Channel: r.GetChannel(), Began: r.GetBegan().AsTime(),
		Outcome: run.Outcome(r.GetOutcome()), ElapsedMS: r.ElapsedMs, Envelope: envelopeFromProto(r.GetEnvelope()),
		Worker: r.GetWorker(), OnBehalfOf: r.GetOnBehalfOf(), Left: r.GetLeft(),
	}
}

func eventToProto(e run.Event) *pb.Event {
	sent := &pb.Event{Number: e.Number}
	switch e.Kind {
	case run.EventAccepted:
		sent.Kind = &pb.Event_Accepted{Accepted: string(e.Data)}
	case run.EventStdout:
		sent.Kind = &pb.Event_Stdout{Stdout: e.Data}
	case run.EventStderr:
		sent.Kind = &pb.Event_Stderr{Stderr: e.Data}
	case run.EventItem:
		sent.Kind = &pb.Event_Item{Item: e.Data}
	case run.EventAnswer:
		sent.Kind = &pb.Event_Answer{Answer: e.Data}
	}
	return sent
}

// eventFromProto gives no kind to a question, an outcome or what a newer peer may send.
func eventFromProto(e *pb.Event) run.Event {
	event := run.Event{Number: e.GetNumber()}
	switch kind := e.GetKind().(type) {
	case *pb.Event_Accepted:
		event.Kind, event.Data = run.EventAccepted, []byte(kind.Accepted)
	case *pb.Event_Stdout:
		event.Kind, event.Data = run.EventStdout, kind.Stdout
	case *pb.Event_Stderr:
		event.Kind, event.Data = run.EventStderr, kind.Stderr
	case *pb.Event_Item:
		event.Kind, event.Data = run.EventItem, kind.Item
	case *pb.Event_Answer:
		event.Kind, event.Data = run.EventAnswer, kind.Answer
	}
	return event
}

func controlToProto(c run.Control) *pb.Control {
	switch {
	case c.Line != nil:
		return &pb.Control{Kind: &pb.Control_Line{Line: []byte(*c.Line)}}
	case c.Resize != nil:
		return &pb.Control{Kind: &pb.Control_Resize{Resize: windowToProto(c.Resize)}}
	}
	return &pb.Control{Kind: &pb.Control_Keys{Keys: c.Keys}}
}

func controlFromProto(c *pb.Control) run.Control {
	if line, ok := c.GetKind().(*pb.Control_Line); ok {
		return run.Control{Line: new(string(line.Line))}
	}
	return run.Control{Keys: c.GetKeys(), Resize: windowFromProto(c.GetResize())}
}
