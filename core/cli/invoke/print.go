package invoke

import (
	"fmt"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/term"

	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// A printer keeps standard output for the result alone.
type printer struct {
	Target
	json bool
	// midLine is set while the program's last line on standard error is unfinished.
	midLine bool
}

func (p *printer) event(event run.Event) {
	if event.Kind == run.EventStderr || event.Kind == run.EventStdout && p.LogsToStdout {
		_, _ = os.Stderr.Write(event.Data)
		p.midLine = event.Data[len(event.Data)-1] != '\n'
	}
}

// envelope prints how the run ended. What an attached terminal showed is not shown again.
func (p *printer) envelope(envelope *run.Envelope, attached bool) error {
	if p.json {
		return written(writeLine(envelope))
	}
	if envelope.Outcome == run.OK && !attached {
		if err := p.result(envelope.Result); err != nil {
			return written(err)
		}
	}
	var notes strings.Builder
	if envelope.Error != nil {
		problem := *envelope.Error
		problem.Outcome = envelope.Outcome
		cli.PrintProblem(&notes, envelope.Call, &problem)
		if !p.LogsToStdout && !attached {
			notes.WriteString(printed(envelope.Stdout))
		}
	}
	notes.WriteString(cutNote("standard output", envelope.Stdout) + cutNote("standard error", envelope.Stderr) + summary(envelope))
	if p.midLine && notes.Len() > 0 {
		fmt.Fprintln(os.Stderr)
	}
	_, _ = os.Stderr.WriteString(notes.String())
	return nil
}

func writeLine(envelope *run.Envelope) error {
	if err := envelope.WriteJSON(os.Stdout); err != nil {
		return err
	}
	_, err := os.Stdout.WriteString("\n")
	return err
}

func written(err error) error {
	if err != nil {
		return run.Problemf(run.Failed, "the run is over, but its result could not be written: %v", err)
	}
	return nil
}

func (p *printer) result(result jsontext.Value) (err error) {
	var out []byte
	onScreen := term.IsTerminal(int(os.Stdout.Fd()))
	switch {
	case p.Result.Kind == shape.Null:
		return nil
	case p.MediaType != "":
		err = json.Unmarshal(result, &out)
	case p.AsText && result.Kind() == '"':
		out, err = jsontext.AppendUnquote(nil, result)
		p.midLine = p.midLine || len(out) > 0 && out[len(out)-1] != '\n' && (onScreen || sameFile(os.Stdout, os.Stderr))
	case onScreen:
		out, err = jsontext.AppendFormat(nil, result, jsontext.WithIndent("  "))
		out = append(out, '\n')
	default:
		out = append(result, '\n')
	}
	if err == nil {
		_, err = os.Stdout.Write(out)
	}
	return err
}

func sameFile(a, b *os.File) bool {
	first, _ := a.Stat()
	second, _ := b.Stat()
	return os.SameFile(first, second)
}

// printed shows the start of standard output that did not become a result.
func printed(stream *run.Stream) string {
	if stream == nil || stream.Text == nil || strings.TrimSpace(*stream.Text) == "" {
		return ""
	}
	const most = 400
	text := *stream.Text
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return "  it printed: " + run.Printable(strings.TrimSpace(strings.ReplaceAll(ansi.Strip(text), "\r\n", "\n"))) + "\n"
}

func cutNote(name string, stream *run.Stream) string {
	if stream == nil || stream.Kept == stream.Produced {
		return ""
	}
	return fmt.Sprintf("%s was cut: %d bytes kept of %d produced\n", name, stream.Kept, stream.Produced)
}

// summary is the report as one line, or "" when all of it is hidden.
func summary(envelope *run.Envelope) string {
	if envelope.Report == nil {
		return ""
	}
	if text := envelope.Report.String(); text != "" {
		return fmt.Sprintf("%s: %s, %s\n", envelope.Call, envelope.Outcome, text)
	}
	return ""
}

// locate names the file that a fault in the input is in. A line above zero is
// the line of that file which held the whole input.
func locate(envelope *run.Envelope, file string, line int) {
	if envelope.Error == nil || envelope.Outcome != run.BadInput || file == "" {
		return
	}
	place, inInput := strings.CutPrefix(envelope.Error.Position, call.InputPosition)
	_, column, _ := strings.Cut(place, ":")
	switch {
	case line > 0 && inInput:
		envelope.Error.Position = fmt.Sprintf("%s:%d:%s", file, line, column)
	case line > 0:
		envelope.Error.Position = fmt.Sprintf("%s:%d", file, line)
	case inInput:
		envelope.Error.Position = file + ":" + place
	default:
		envelope.Error.Position = file
	}
}
