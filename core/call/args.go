package call

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// A word is one value of an entry of args, before its flag is put in front.
type word struct {
	text string
	// leadingField is the input field whose text the word starts with, if any.
	leadingField string
}

// commandLine gives each value its own argument, byte for byte.
func (a *attempt) commandLine() ([]string, error) {
	var args []string
	guarded := mayWrite(a.call) || mayReach(a.call) || a.trusted
	for _, arg := range a.call.Args {
		if value := a.soleValue(arg); arg.Flag != "" && isBool(value) && !project.Joins(arg.Flag) {
			if value.Kind() == 't' {
				args = append(args, arg.Flag)
			}
			continue
		}
		words, err := a.words(arg)
		if err != nil {
			return nil, err
		}
		if arg.Once && len(words) > 0 {
			args, arg.Flag = append(args, arg.Flag), ""
		}
		for _, w := range words {
			if guarded && arg.Flag == "" && !arg.Hyphen && w.leadingField != "" && strings.HasPrefix(w.text, "-") {
				return nil, inField(w.leadingField, run.Problemf(run.BadInput, "%.80q starts with a hyphen, so the program would read it as an option", w.text).
					Hintf(`send a value with no leading hyphen; to allow one, put "--" before it in args, or give its entry hyphen: true`))
			}
			args = appendFlagged(args, arg.Flag, w.text)
		}
		if arg.Flag == "" && len(arg.Parts) == 1 && arg.Parts[0] == (project.Value{Text: "--"}) {
			guarded = false
		}
	}
	return args, nil
}

func appendFlagged(args []string, flag, value string) []string {
	if flag == "" || project.Joins(flag) {
		return append(args, flag+value)
	}
	return append(args, flag, value)
}

func isBool(value jsontext.Value) bool { return value.Kind() == 't' || value.Kind() == 'f' }

// soleValue is the input's value for an entry that is just {from: …}.
func (a *attempt) soleValue(arg project.Arg) jsontext.Value {
	if len(arg.Parts) != 1 || arg.Parts[0].From == "" {
		return nil
	}
	return a.input.get(arg.Parts[0].From)
}

// words joins an entry's parts. A list repeats the entry, and an absent part drops it.
func (a *attempt) words(arg project.Arg) ([]word, error) {
	words := []word{{}}
	for _, part := range arg.Parts {
		pieces, err := a.pieces(part)
		if err != nil {
			return nil, err
		}
		if len(words) > 1 && len(pieces) > 1 {
			return nil, inField(part.From, run.Problemf(run.BadInput, "two lists cannot be joined into one argument").
				Hintf("give each list its own entry in args"))
		}
		var joined []word
		for _, w := range words {
			for _, piece := range pieces {
				if w.text != "" {
					piece.leadingField = w.leadingField
				}
				joined = append(joined, word{w.text + piece.text, piece.leadingField})
			}
		}
		words = joined
	}
	return words, nil
}

func (a *attempt) pieces(part project.Value) ([]word, error) {
	if part.From == "" {
		text, present, err := a.text(part)
		if !present {
			return nil, err
		}
		return []word{{text: text}}, nil
	}
	return a.inputPieces(nil, part.From, a.input.get(part.From), shapeAt(a.call.Input, part.From))
}

func (a *attempt) inputPieces(pieces []word, field string, value jsontext.Value, as *shape.Shape) ([]word, error) {
	if value == nil || value.Kind() == 'n' {
		return pieces, nil
	}
	if value.Kind() != '[' {
		piece := word{text: asText(value, as)}
		if value.Kind() == '"' {
			piece.leadingField = field
		}
		return append(pieces, piece), refuseNUL(field, piece.text)
	}
	if as != nil {
		as = as.Resolve().Items
	}
	list, err := elements(field, value)
	for i := 0; err == nil && i < len(list); i++ {
		if pieces, err = a.inputPieces(pieces, field, list[i], as); len(pieces) > mostValues {
			return nil, tooManyValues(field)
		}
	}
	return pieces, err
}

func refuseNUL(field, text string) error {
	if !strings.ContainsRune(text, 0) {
		return nil
	}
	return inField(field, run.Problemf(run.BadInput, "a NUL character cannot be part of an argument or a variable").
		Hintf("remove it, or pass the value on standard input"))
}

// functionRequest is the line that a pack's adapter reads to call an entry function.
func (a *attempt) functionRequest() ([]byte, error) {
	request := struct {
		Args     []jsontext.Value `json:"args"`
		Keywords jsontext.Value   `json:"keywords"`
	}{Keywords: jsontext.Value("{}")}
	switch {
	case a.input != nil && a.call.Keywords:
		request.Keywords = jsontext.Value(a.input)
	case a.input != nil && len(a.call.Args) == 0:
		request.Args = []jsontext.Value{jsontext.Value(a.input)}
	}
	// Absent values at the end leave the function's own defaults in force.
	given := len(request.Args)
	for _, arg := range a.call.Args {
		value, err := a.parameter(arg)
		if err != nil {
			return nil, err
		}
		if request.Args = append(request.Args, value); value != nil {
			given = len(request.Args)
		}
	}
	request.Args = request.Args[:given]
	line, err := json.Marshal(request)
	return append(line, '\n'), err
}

// parameter keeps the type of a value from the input, and is nil for an absent one.
func (a *attempt) parameter(arg project.Arg) (jsontext.Value, error) {
	if len(arg.Parts) == 1 && arg.Parts[0].From != "" {
		if start, end := a.input.find(arg.Parts[0].From); start < end {
			return jsontext.Value(a.input[start:end]), nil
		}
		return nil, nil
	}
	words, err := a.words(arg)
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.text
	}
	switch {
	case err != nil || len(texts) == 0:
		return nil, err
	case len(texts) == 1:
		return json.Marshal(texts[0])
	}
	return json.Marshal(texts)
}
