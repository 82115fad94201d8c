// Package models tests nodes that ask a model. The model is a scripted server on
// loopback, whose replies, errors and streams follow the chat completions reference.
package models

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

const key = "sk-test-4f1c9a7e5b2d"

type object = map[string]any

type request struct {
	Authorization, Raw string

	Model    string `json:"model"`
	Most     int    `json:"max_completion_tokens"`
	Messages []struct {
		Role    string   `json:"role"`
		Content string   `json:"content"`
		Answers string   `json:"tool_call_id"`
		Calls   []object `json:"tool_calls"`
	} `json:"messages"`
	Tools []struct {
		Function struct {
			Name       string `json:"name"`
			Parameters object `json:"parameters"`
		} `json:"function"`
	} `json:"tools"`
	Format object `json:"response_format"`
}

// An endpoint answers each request with the next step of its script.
type endpoint struct {
	URL   string
	mutex sync.Mutex
	steps []http.HandlerFunc
	heard []request
}

func newEndpoint(t *testing.T) *endpoint {
	e := &endpoint{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got := request{Authorization: r.Header.Get("Authorization"), Raw: string(body)}
		e.mutex.Lock()
		if err := json.Unmarshal(body, &got); err != nil || r.URL.Path != "/v1/chat/completions" || len(e.heard) >= len(e.steps) {
			e.mutex.Unlock()
			t.Errorf("a request that is not in the script: %s %s (%v)", r.URL, body, err)
			return
		}
		step := e.steps[len(e.heard)]
		e.heard = append(e.heard, got)
		e.mutex.Unlock()
		step(w, r)
	}))
	t.Cleanup(server.Close)
	e.URL = server.URL + "/v1"
	return e
}

func (e *endpoint) script(steps ...http.HandlerFunc) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.steps, e.heard = steps, nil
}

func (e *endpoint) requests() []request {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.heard
}

// told is what the model last heard from each tool.
func (e *endpoint) told() (outcomes []string) {
	heard := e.requests()
	for _, message := range heard[len(heard)-1].Messages {
		if message.Role == "tool" {
			outcomes = append(outcomes, message.Content)
		}
	}
	return outcomes
}

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func chunk(delta object, finish any) string {
	return encode(object{
		"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "small", "usage": nil,
		"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}},
	})
}

func usage(input, output int) string {
	return encode(object{"choices": []object{}, "usage": object{"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output}})
}

func stream(events ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
		fmt.Fprint(w, ": keep-alive\r\n\r\n")
		for _, event := range events {
			fmt.Fprintf(w, "data: %s\n\n", event)
			_ = http.NewResponseController(w).Flush()
		}
	}
}

// says streams a text in two pieces, for 100 and 10 tokens.
func says(text string) http.HandlerFunc {
	half := len(text) / 2
	return stream(chunk(object{"role": "assistant", "content": text[:half]}, nil), chunk(object{"content": text[half:]}, nil),
		chunk(object{}, "stop"), usage(100, 10), "[DONE]")
}

// uses asks for tools, each as "NAME ARGUMENTS". The pieces of their arguments are interleaved.
func uses(tools ...string) http.HandlerFunc {
	var starts, ends []string
	for i, tool := range tools {
		name, arguments, _ := strings.Cut(tool, " ")
		half := len(arguments) / 2
		starts = append(starts, chunk(object{"content": nil, "tool_calls": []object{
			{"index": i, "id": fmt.Sprint("call_", i), "type": "function", "function": object{"name": name, "arguments": arguments[:half]}},
		}}, nil))
		ends = append(ends, chunk(object{"tool_calls": []object{
			{"index": i, "function": object{"arguments": arguments[half:]}, "extra_content": object{"signature": i}},
		}}, nil))
	}
	return stream(append(append(starts, ends...), chunk(object{}, "tool_calls"), usage(100, 10), "[DONE]")...)
}

func whole(status int, body any) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprint(w, encode(body))
	}
}

func refuses(status int, message string) http.HandlerFunc {
	return whole(status, object{"error": object{"message": message, "type": "invalid_request_error", "param": nil, "code": nil}})
}

// newProject declares the model main, and then the rest.
func newProject(t *testing.T, e *endpoint, declarations, source string, packs ...string) *rig.Project {
	p := rig.New(t, map[string]string{"nodes.ael": source, "ael.cue": `secrets: provider: env: "MODEL_KEY"
models: main: {pack: "model/openai", url: "` + e.URL + `", model: "small", key: secret: "provider"}
` + declarations}, append(packs, "model/openai")...)
	p.Env = append(p.Env, "MODEL_KEY="+key)
	return p
}

// ask runs a node, and fails unless it ends in that outcome and shows no key.
func ask(t *testing.T, p *rig.Project, want run.Outcome, args ...string) *run.Envelope {
	t.Helper()
	result := p.Run(append([]string{"run", "--json"}, args...)...)
	var envelope run.Envelope
	if err := json.Unmarshal([]byte(result.Stdout), &envelope); err != nil || envelope.Outcome != want {
		t.Fatalf("want %s, got:\n%s%s", want, result.Stdout, result.Stderr)
	}
	if strings.Contains(result.Stdout+result.Stderr, key[:12]) {
		t.Errorf("the key shows in:\n%s%s", result.Stdout, result.Stderr)
	}
	return &envelope
}

func total(envelope *run.Envelope) string {
	count := envelope.Report.Tokens.Total
	if count.Count == nil {
		return string(count.Status)
	}
	return fmt.Sprint(*count.Count, " ", count.Status)
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}
