package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"

	pb "github.com/ael-lang/ael/schemas/sdk/modelpb"
)

// A completion is a whole reply, one chunk of a streamed one, or an error.
type completion struct {
	Choices []struct {
		Message *content `json:"message"`
		Delta   *content `json:"delta"`
		Finish  string   `json:"finish_reason"`
	} `json:"choices"`
	Usage struct {
		Input  uint32 `json:"prompt_tokens"`
		Output uint32 `json:"completion_tokens"`
		Total  uint32 `json:"total_tokens"`
	} `json:"usage"`
	Error any `json:"error"`
}

type content struct {
	Text    string     `json:"content"`
	Refusal string     `json:"refusal"`
	Calls   []toolCall `json:"tool_calls"`
}

func (c *completion) complaint() string {
	if c.Error == nil {
		return ""
	}
	if described, ok := c.Error.(object); ok && described["message"] != nil {
		return fmt.Sprint(described["message"])
	}
	return fmt.Sprint(c.Error)
}

// mostUses bounds the tools that one reply may ask for.
const mostUses = 128

// An assembly puts a reply together from its chunks.
type assembly struct {
	*pb.Reply
	text, refusal strings.Builder
	arguments     [mostUses]strings.Builder
	// places has the place in Uses for each index of the stream.
	places map[int]int
	finish string
}

func readWhole(body io.Reader, reply *pb.Reply) error {
	a := &assembly{Reply: reply, places: map[int]int{}}
	data, err := io.ReadAll(body)
	if err != nil {
		return fmt.Errorf("the connection broke during the reply: %w", err)
	}
	if err := a.add(data); err != nil {
		return err
	}
	return a.end()
}

// readStream reads server-sent events, of which only the data matters.
func readStream(body io.Reader, reply *pb.Reply) error {
	a := &assembly{Reply: reply, places: map[int]int{}}
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, largestResponse)
	var event []byte
	for lines.Scan() {
		if data, found := bytes.CutPrefix(lines.Bytes(), []byte("data:")); found {
			event = append(append(event, data...), '\n')
		}
		if len(lines.Bytes()) > 0 {
			continue
		}
		data := bytes.TrimSpace(event)
		if event = event[:0]; string(data) == "[DONE]" {
			break
		}
		if len(data) == 0 {
			continue
		}
		if err := a.add(data); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("the connection broke during the reply: %w", err)
	}
	return a.end()
}

func (a *assembly) add(data []byte) error {
	var chunk completion
	if err := json.Unmarshal(data, &chunk); err != nil {
		return fmt.Errorf("the reply is not a chat completion: %s", data)
	}
	if chunk.Error != nil {
		return errors.New("the endpoint gave an error: " + chunk.complaint())
	}
	// No prompt is empty, so a count of none is a server's way of not counting.
	if used := chunk.Usage; used.Input > 0 {
		a.Usage = &pb.Usage{Input: used.Input, Output: used.Output, Total: used.Total}
	}
	if len(chunk.Choices) == 0 {
		return nil
	}
	choice := chunk.Choices[0]
	said := cmp.Or(choice.Delta, choice.Message, &content{})
	a.finish = cmp.Or(choice.Finish, a.finish)
	a.text.WriteString(said.Text)
	a.refusal.WriteString(said.Refusal)
	for _, call := range said.Calls {
		if err := a.addCall(call); err != nil {
			return err
		}
	}
	return nil
}

func (a *assembly) addCall(call toolCall) error {
	index := *cmp.Or(call.Index, new(int))
	place, begun := a.places[index]
	// Some servers give each call the same index, or none. Its id tells that it is a new one.
	if !begun || call.ID != "" && call.ID != a.Uses[place].GetId() {
		if place = len(a.Uses); place == mostUses {
			return fmt.Errorf("the reply asks for more than %d tools", mostUses)
		}
		a.places[index], a.Uses = place, append(a.Uses, &pb.Use{Id: call.ID})
	}
	a.Uses[place].Name = cmp.Or(a.Uses[place].GetName(), call.Function.Name)
	if call.Extra.Kind() == '{' {
		a.Uses[place].Extra = string(call.Extra)
	}
	a.arguments[place].WriteString(call.Function.Arguments)
	return nil
}

func (a *assembly) end() error {
	switch {
	case a.finish == "":
		return errors.New("the reply ended before it was finished")
	case a.refusal.Len() > 0:
		return errors.New("the model refused: " + a.refusal.String())
	case a.finish == "content_filter":
		return errors.New("the provider's content filter withheld the reply")
	}
	a.Text, a.Cut = a.text.String(), a.finish == "length"
	for i, use := range a.Uses {
		use.Arguments = a.arguments[i].String()
	}
	return nil
}
