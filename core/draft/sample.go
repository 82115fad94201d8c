package draft

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// ReadSample reads a file, or stdin for "-".
func ReadSample(name string, stdin io.Reader) (sample []byte, err error) {
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, unreadable(err)
		}
		defer file.Close()
		stdin = file
	}
	limit := project.DefaultLimits().Input
	if sample, err = io.ReadAll(io.LimitReader(stdin, int64(limit)+1)); err != nil {
		return nil, unreadable(err)
	}
	if len(sample) > int(limit) {
		return nil, run.Problemf(run.BadInput, "the sample is larger than %s", limit).Hintf("give a part of it")
	}
	if err := syntaxFault(home.TextBytes(sample)); err != nil && strings.EqualFold(filepath.Ext(name), ".json") {
		return nil, notJSON(name+":", err)
	}
	return sample, nil
}

func syntaxFault(text []byte) error {
	_, err := (&shape.Shape{Kind: shape.Any}).CheckResult(text)
	return err
}

func notJSON(place string, fault error) error {
	problem := call.Misfit(fault, run.BadInput)
	problem.Position = strings.Replace(problem.Position, call.InputPosition, place, 1)
	return problem
}

func unreadable(cause error) error {
	return run.Problemf("", "cannot read the sample: %v", cause).Hintf("name a file that holds one input of the program")
}

// trySample runs one call on the sample, and fills in the types that its pack could not tell.
func (d *drafter) trySample(ctx context.Context, proposals []proposal, described description) ([]proposal, error) {
	input, inputType, stdin, err := asInput(d.Sample)
	if err != nil {
		return nil, err
	}
	chosen, err := d.taker(proposals, described, input)
	if err != nil {
		return nil, err
	}
	if chosen < 0 {
		proposals, chosen = []proposal{d.whole(described)}, 0
		proposals[0].Stdin = stdin
	}
	p := &proposals[chosen]
	if vague(p.Input) || vague(p.Result) {
		p.notes = append(p.notes, "Types that come from one sample may be too narrow: check each int, and mark optional fields with ?.")
	}
	p.takeInput(inputType, stdin)
	trial := p.Call
	if !p.Function {
		trial.Decode = "bytes"
	}
	result, err := d.run(ctx, trial, input)
	if err != nil {
		problem := run.AsProblem(err, "")
		problem.Message = "the run on the sample: " + problem.Message
		if len(result) > 0 && !p.Function {
			p.readOutput(result)
		}
		p.notes = nil
		problem.Hint = strings.TrimSpace(problem.Hint + "\nthis is the call so far, to mend and add to " + project.FileName + ":\n" + p.render(d.project))
		return nil, problem
	}
	if p.Function {
		if vague(p.Result) {
			p.Result = infer(result)
		}
		return proposals, nil
	}
	var output []byte
	if err := json.Unmarshal(result, &output); err != nil {
		return nil, err
	}
	p.readOutput(output)
	return proposals, nil
}

// takeInput fills in from the sample's type what the pack could not tell.
func (p *proposal) takeInput(sampled *shape.Shape, stdin project.Stdin) {
	switch {
	case sampled == nil:
	case vague(p.Input):
		p.Input = sampled
		if p.Function && stdin.From != "" && len(p.Args) == 0 { // It gets the text itself.
			p.Stdin, p.Args = project.Stdin{}, []project.Arg{{Parts: []project.Value{{From: stdin.From}}}}
		}
	default:
		for i, field := range p.Input.Fields {
			if j := slices.IndexFunc(sampled.Fields, func(f shape.Field) bool { return f.Name == field.Name }); j >= 0 && field.Shape.Kind == shape.Any {
				sampled.Fields[j].Shape.Description = field.Shape.Description
				p.Input.Fields[i].Shape = sampled.Fields[j].Shape
			}
		}
	}
}

// taker is the index of the described call that the sample is an input of.
// It is -1 if the sample is for the standard input of the whole program.
func (d *drafter) taker(proposals []proposal, described description, input []byte) (int, error) {
	if len(described.Calls) == 0 {
		return -1, nil
	}
	// A function that takes anything may be only a helper of a script that reads its input itself.
	scripted := described.ReadsStdin && d.Entry == ""
	var misfit error
	for i, p := range proposals {
		if p.Input == nil && !scripted {
			return i, nil
		}
		if vague(p.Input) && scripted {
			continue
		}
		if _, misfit = p.Input.CheckInput(input); misfit == nil {
			return i, nil
		}
	}
	if scripted || proposals[0].Function && d.Entry == "" && !jsontext.Value(home.TextBytes(d.Sample)).IsValid() {
		return -1, nil
	}
	problem := call.Misfit(misfit, run.BadInput)
	problem.Position, problem.Message = "", "the sample is not an input of this program: "+problem.Message
	return 0, problem.Hintf("draft without --sample to see the input's fields, and give a JSON object of those")
}

// asInput gives a sample as a call's input. What is not JSON is sent as it is.
func asInput(saved []byte) (input []byte, inputType *shape.Shape, stdin project.Stdin, err error) {
	text := home.TextBytes(saved)
	broken := syntaxFault(text)
	trimmed := bytes.TrimSpace(text)
	field := shape.Field{Name: "text", Shape: &shape.Shape{Kind: shape.Text}}
	var value any = string(text)
	switch {
	case len(trimmed) == 0:
		return nil, nil, stdin, nil
	case broken == nil:
		return text, infer(text), project.Stdin{JSON: true}, nil
	case startsLikeJSON(trimmed) && jsonLines(text) == nil:
		return nil, nil, stdin, notJSON("sample:", broken)
	case !utf8.Valid(text):
		field, value = shape.Field{Name: "data", Shape: &shape.Shape{Kind: shape.Bytes}}, saved
	}
	input, err = json.Marshal(map[string]any{field.Name: value})
	return input, &shape.Shape{Kind: shape.Record, Fields: []shape.Field{field}}, project.Stdin{From: field.Name}, err
}

func startsLikeJSON(text []byte) bool {
	return bytes.HasPrefix(text, []byte("{")) || bytes.HasPrefix(text, []byte("[")) && bytes.HasPrefix(bytes.TrimLeft(text, "[ \t\r\n"), []byte("{"))
}

// jsonLines makes one list of lines that are each a JSON object, or is nil.
func jsonLines(text []byte) []byte {
	lines := slices.DeleteFunc(slices.Collect(bytes.Lines(text)), func(line []byte) bool { return len(bytes.TrimSpace(line)) == 0 })
	for _, line := range lines {
		if value := jsontext.Value(line); !value.IsValid() || value.Kind() != '{' {
			return nil
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return slices.Concat([]byte("["), bytes.Join(lines, []byte(",")), []byte("]"))
}

func (p *proposal) readOutput(output []byte) {
	switch text := home.TextBytes(output); {
	case jsontext.Value(text).IsValid():
		p.Decode, p.Result = "json", infer(text)
	case jsonLines(text) != nil:
		p.Decode, p.Result = "jsonl", infer(jsonLines(text))
	case !utf8.Valid(text):
		p.Decode, p.MediaType = "bytes", mediaTypeOf(output)
	}
}

// mediaTypeOf knows the kinds that clients show. It is "" for any other.
func mediaTypeOf(output []byte) string {
	for mediaType, start := range map[string]string{"image/png": "\x89PNG", "image/jpeg": "\xff\xd8\xff", "image/gif": "GIF8", "application/pdf": "%PDF-"} {
		if bytes.HasPrefix(output, []byte(start)) {
			return mediaType
		}
	}
	if bytes.HasPrefix(output, []byte("RIFF")) && len(output) >= 12 {
		return map[string]string{"WEBP": "image/webp", "WAVE": "audio/wav"}[string(output[8:12])]
	}
	return ""
}
