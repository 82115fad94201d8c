package main

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// How many bytes of each are put before a model. The rest is in _meta.
const (
	mostOfType   = 1000
	mostOfStream = 4000
)

// answer turns the end of a run into the result of its tool.
func (r *request) answer(callable run.Callable, envelope *run.Envelope, refusal *messages.Refusal) *mcp.CallToolResult {
	if refusal != nil {
		return failure("%s: %s\n%s\n%s", callable.Name, refusal.Code, refusal.Message, refusal.Hint)
	}
	result := &mcp.CallToolResult{Meta: r.meta(envelope)}
	var text string
	switch {
	case envelope.Outcome != run.OK:
		// Clients check structuredContent against the output schema even now, so there is none.
		result.IsError, text = true, explain(callable, envelope)
	case callable.MediaType != "":
		result.Content = []mcp.Content{bytesContent(callable.MediaType, envelope)}
		return result
	case !structured(callable):
		text = callable.Name + ": ok" + shown("Standard output", envelope.Stdout) + shown("Standard error", envelope.Stderr)
	default:
		whole := callable.Result.WrapResult(envelope.Result)
		result.StructuredContent = r.hold(whole)
		if callable.Result.Resolve().Kind != shape.Text || json.Unmarshal(envelope.Result, &text) != nil {
			quoted, _ := jsontext.AppendQuote(make([]byte, 0, len(whole)+len(whole)/4), whole)
			result.Content = []mcp.Content{&mcp.TextContent{Text: r.hold(quoted)}}
			return result
		}
	}
	result.Content = []mcp.Content{&mcp.TextContent{Text: r.text(text)}}
	return result
}

// meta is the envelope without its result.
func (r *request) meta(envelope *run.Envelope) mcp.Meta {
	meta := mcp.Meta{"id": envelope.ID, "call": envelope.Call, "outcome": envelope.Outcome, "started": envelope.Started}
	for name, part := range map[string]any{
		"exit_code": envelope.ExitCode, "error": envelope.Error, "stdout": envelope.Stdout, "stderr": envelope.Stderr,
		"enforced": envelope.Enforced, "report": envelope.Report,
	} {
		if text := messages.Marshal(part); string(text) != "null" && string(text) != "[]" {
			meta[name] = r.value(text)
		}
	}
	return meta
}

func bytesContent(mediaType string, envelope *run.Envelope) mcp.Content {
	var data []byte
	_ = json.Unmarshal(envelope.Result, &data) // The core made this base64.
	resource := &mcp.ResourceContents{URI: "ael://runs/" + envelope.ID + "/result", MIMEType: mediaType}
	switch kind, _, _ := strings.Cut(mediaType, "/"); {
	case mediaType == "image/png" || mediaType == "image/jpeg" || mediaType == "image/gif" || mediaType == "image/webp":
		// Models' APIs refuse the whole conversation over an image of another type.
		return &mcp.ImageContent{Data: data, MIMEType: mediaType}
	case kind == "audio":
		return &mcp.AudioContent{Data: data, MIMEType: mediaType}
	case kind == "text" && len(data) > 0 && utf8.Valid(data):
		resource.Text = string(data)
	default:
		resource.Blob = append([]byte{}, data...)
	}
	return &mcp.EmbeddedResource{Resource: resource}
}

func failure(format string, args ...any) *mcp.CallToolResult {
	text := strings.TrimSpace(fmt.Sprintf(format, args...))
	return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// explain tells a model what happened, whether anything ran, and what to do next.
func explain(callable run.Callable, envelope *run.Envelope) string {
	problem := envelope.Error
	text := fmt.Sprintf("%s: %s\n%s", callable.Name, envelope.Outcome, start(problem.Message, mostOfStream))
	// The way to approve from a shell is for a person to know, and a model may have a shell.
	if problem.Hint != "" && envelope.Outcome != run.Denied {
		text += "\nHint: " + problem.Hint
	}
	if advice := advise(callable, envelope); advice != "" {
		text += "\n" + advice
	}
	if problem.Trace != "" {
		text += "\n\nTrace:\n" + end(problem.Trace, mostOfStream)
	}
	return text + shown("Standard error", envelope.Stderr) + shown("Standard output", envelope.Stdout)
}

func advise(callable run.Callable, envelope *run.Envelope) string {
	switch {
	case envelope.Outcome == run.BadInput:
		return "Nothing ran. Correct the arguments and call again. Their type is " +
			start(callable.Input.AsObject(shape.InputField).String(), mostOfType)
	case envelope.Outcome == run.Denied:
		return "Nothing ran. Tell the user, and do not try again or another way unless they ask."
	case envelope.Outcome == run.Unavailable || envelope.Outcome == run.NotStarted:
		return "Nothing ran, and other arguments will not help. Tell the user."
	case envelope.Started && !hints(callable).IdempotentHint:
		return "The program ran, and may have made changes. Check before calling it again."
	case envelope.Outcome == run.BadOutput:
		return "The arguments were accepted. It is the program's output that does not fit."
	}
	return ""
}

func shown(title string, stream *run.Stream) string {
	if stream == nil || stream.Text == nil || strings.TrimSpace(*stream.Text) == "" {
		return ""
	}
	return "\n\n" + title + ":\n" + end(strings.TrimRight(*stream.Text, "\n"), mostOfStream)
}

// start and end keep about that many bytes of a text, and mark the cut.
func start(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

func end(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return leftOut(len(text)-most) + "\n" + strings.ToValidUTF8(text[len(text)-most:], "")
}

func leftOut(count int) string { return fmt.Sprintf("[%d earlier bytes left out]", count) }
