package chat

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/schemas/run"
)

// Helper is the program that launches a pack and relays to it, and so links what that takes.
const Helper = "ael-model"

// A Request is what the helper reads. It answers each with the JSON of a Reply of schemas/model.proto.
type Request struct {
	// Start comes with the first request.
	Start *Confined `json:",omitzero"`
	// Method is "Complete", "List" or "Call", and Body the JSON of that method's message.
	Method string
	Body   jsontext.Value
}

// The messages of schemas/model.proto, without the cost of linking protobuf.
type (
	turn struct {
		URL      string    `json:"url"`
		Model    string    `json:"model"`
		Key      string    `json:"key"`
		Messages []message `json:"messages"`
		Tools    []tool    `json:"tools"`
		Answer   string    `json:"answer"`
		Most     int64     `json:"most"`
	}
	message struct {
		Role    string `json:"role"`
		Text    string `json:"text"`
		Uses    []use  `json:"uses"`
		Answers string `json:"answers"`
	}
	tool struct {
		Name        string `json:"name"`
		Description string `json:"description"`
		Input       string `json:"input"`
	}
	use struct {
		ID        string `json:"id"`
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
		Extra     string `json:"extra,omitempty"`
	}
	reply struct {
		Text  string `json:"text"`
		Uses  []use  `json:"uses"`
		Cut   bool   `json:"cut"`
		Usage *usage `json:"usage"`
		Fault *fault `json:"fault"`
		Tools []tool `json:"tools"`
	}
	usage struct {
		Input  int64 `json:"input"`
		Output int64 `json:"output"`
		Total  int64 `json:"total"`
	}
	fault struct {
		Outcome run.Outcome `json:"outcome"`
		Message string      `json:"message"`
		Hint    string      `json:"hint"`
	}
)

func (f *fault) nothingDone() bool { return f.Outcome == run.Unavailable || f.Outcome == run.Denied }

// problem lets a pack pick from three outcomes, of which none is ok.
func (f *fault) problem() *run.Problem {
	problem := &run.Problem{Outcome: run.Failed, Message: f.Message, Hint: f.Hint}
	if f.nothingDone() {
		problem.Outcome = f.Outcome
	}
	return problem
}
