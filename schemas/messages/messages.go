// Package messages is how runs look as JSON on a wire: the envelope, its
// events, a refusal, and the conversation that WebSockets, sockets and serial
// lines hold in them, one object to a message.
//
// An input or result may be megabytes long. It is passed on as the text that
// came, so no digit is lost and nothing is parsed twice.
package messages

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// Marshal encodes one of our own values, which cannot fail. Bytes that are not
// UTF-8, as a file's name may hold, become U+FFFD.
func Marshal(value any) []byte {
	text, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return text
}

// envelopeReply encodes an envelope with a ref as its first member.
func envelopeReply(ref jsontext.Value, envelope *run.Envelope) []byte {
	text := bytes.NewBuffer(make([]byte, 0, len(envelope.Result)+1024))
	text.WriteString(`{"ref":`)
	text.Write(ref)
	brace := text.Len()
	_ = envelope.WriteJSON(text)
	text.Bytes()[brace] = ','
	return text.Bytes()
}

// Cut takes the value at a path of member names out of a JSON object, and
// leaves "{}" in its place. The value is nil if there is none, and otherwise
// part of message. Judging it is left to the core, which names the field.
func Cut(message []byte, path ...string) (rest, value []byte, err error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(message), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for _, name := range path {
		if found, err := seek(decoder, name); !found {
			return message, nil, err
		}
	}
	read, err := decoder.ReadValue()
	if err != nil {
		return message, nil, err
	}
	end := int(decoder.InputOffset())
	start := end - len(read)
	return bytes.Join([][]byte{message[:start], message[end:]}, []byte("{}")), message[start:end:end], nil
}

// seek enters an object, and stops before the value of one member.
func seek(decoder *jsontext.Decoder, name string) (bool, error) {
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return false, err
	}
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return false, err
		}
		if token.String() == name {
			return true, nil
		}
		if err := decoder.SkipValue(); err != nil {
			return false, err
		}
	}
}

// Unreadable refuses a message that could not be decoded, in the words that bad input gets.
func Unreadable(message []byte, err error) *Refusal {
	cause, hint := "it is not a JSON object", ""
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok && wrong.JSONPointer != "" {
		cause = fmt.Sprintf("%s: %v", wrong.JSONPointer.LastToken(), cmp.Or(wrong.Err, errors.New("wrong type")))
	} else if _, err := (&shape.Shape{Kind: shape.Any}).CheckResult(message); err != nil {
		if mismatch, ok := errors.AsType[*shape.Mismatch](err); ok {
			cause, hint = mismatch.Message, mismatch.Hint
		}
	}
	return Refusef(BadRequest, "cannot read the message: %s", cause).WithHint(hint)
}
