package main

import (
	"github.com/go-json-experiment/json/jsontext"

	pb "github.com/ael-lang/ael/schemas/sdk/modelpb"
)

type object = map[string]any

// A toolCall is whole in a message. In a stream it comes in pieces that share an index.
type toolCall struct {
	Index    *int   `json:"index,omitzero"`
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	// Extra is Gemini's signature of its reasoning, without which it refuses the next turn.
	Extra jsontext.Value `json:"extra_content,omitzero"`
}

func requestFor(turn *pb.Turn) object {
	var messages, tools []object
	for _, message := range turn.GetMessages() {
		messages = append(messages, messageFor(message))
	}
	for _, tool := range turn.GetTools() {
		tools = append(tools, object{"type": "function", "function": object{
			"name": tool.GetName(), "description": tool.GetDescription(), "parameters": jsontext.Value(tool.GetInput()),
		}})
	}
	// A stream keeps a proxy from closing the connection while a long reply is made.
	request := object{
		"model": turn.GetModel(), "messages": messages, "max_completion_tokens": turn.GetMost(),
		"stream": true, "stream_options": object{"include_usage": true},
	}
	if len(tools) > 0 {
		request["tools"] = tools
	}
	// It is not "strict", which refuses optional fields and maps. The core checks the answer.
	if schema := turn.GetAnswer(); schema != "" {
		request["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "answer", "schema": jsontext.Value(schema)}}
	}
	return request
}

func messageFor(message *pb.Message) object {
	written := object{"role": message.GetRole(), "content": message.GetText()}
	if message.GetRole() == "tool" {
		written["tool_call_id"] = message.GetAnswers()
	}
	var calls []toolCall
	for _, use := range message.GetUses() {
		call := toolCall{ID: use.GetId(), Type: "function"}
		if use.GetExtra() != "" {
			call.Extra = jsontext.Value(use.GetExtra())
		}
		call.Function.Name, call.Function.Arguments = use.GetName(), use.GetArguments()
		calls = append(calls, call)
	}
	if len(calls) > 0 {
		written["tool_calls"] = calls
	}
	return written
}
