package main

import (
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/rpc"
	"github.com/ael-lang/ael/schemas/run/runnerpb"
)

// codeOf keeps UNAVAILABLE and RESOURCE_EXHAUSTED, which clients and proxies
// retry by themselves, for when nothing ran.
func codeOf(envelope *run.Envelope) codes.Code {
	switch envelope.Outcome {
	case run.BadInput:
		return codes.InvalidArgument
	case run.Denied:
		return codes.PermissionDenied
	case run.Unavailable:
		return codes.Unavailable
	case run.Deadline:
		return codes.DeadlineExceeded
	case run.Cancelled:
		return codes.Canceled
	case run.Unknown:
		return codes.Unknown
	}
	return codes.FailedPrecondition
}

// failure is the status of a typed call that did not end in ok. It travels in
// trailers, of which many clients take only 8 KiB, so each text is cut short.
func failure(envelope *run.Envelope) error {
	detail := rpc.EnvelopeToProto(envelope)
	if problem := detail.GetError(); problem != nil {
		for _, text := range []*string{&problem.Message, &problem.Hint, &problem.Path, &problem.Position, &problem.Type, &problem.Excerpt} {
			*text = head(*text, 300)
		}
		problem.Trace = tail(problem.GetTrace(), 600)
	}
	for _, output := range []*runnerpb.Output{detail.GetStdout(), detail.GetStderr()} {
		if output != nil && output.Text != nil {
			if end := tail(output.GetText(), 600); end != output.GetText() {
				output.Text, output.Kept = &end, int64(len(end))
			}
			output.Bytes = nil
		}
	}
	message := string(envelope.Outcome) + ": " + detail.GetError().GetMessage()
	if hint := detail.GetError().GetHint(); hint != "" {
		message += "; " + hint
	}
	detailed, err := status.New(codeOf(envelope), message).WithDetails(detail)
	if err != nil {
		return err
	}
	return detailed.Err()
}

func head(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

func tail(text string, most int) string {
	return strings.ToValidUTF8(text[max(0, len(text)-most):], "")
}
