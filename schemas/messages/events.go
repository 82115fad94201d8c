package messages

import (
	"unicode/utf8"

	"github.com/ael-lang/ael/schemas/run"
)

// A Piece is part of a program's output: text, or base64 if it is not UTF-8.
type Piece struct {
	Text  *string `json:"text,omitzero"`
	Bytes []byte  `json:"bytes,omitzero"`
}

// NewPiece holds data as text if it can.
func NewPiece(data []byte) Piece {
	if utf8.Valid(data) {
		return Piece{Text: new(string(data))}
	}
	return Piece{Bytes: data}
}

// WholeCharacters wraps a receiver of events so that no piece of output ends
// inside a character, as a read from a pipe may. Call flush when the run ends.
func WholeCharacters(receive func(run.Event)) (events func(run.Event), flush func()) {
	var stdout, stderr []byte
	events = func(event run.Event) {
		switch event.Kind {
		case run.EventStdout:
			event.Data = holdBack(&stdout, event.Data)
		case run.EventStderr:
			event.Data = holdBack(&stderr, event.Data)
		default:
			receive(event)
			return
		}
		if len(event.Data) > 0 {
			receive(event)
		}
	}
	flush = func() {
		for _, event := range []run.Event{{Kind: run.EventStdout, Data: stdout}, {Kind: run.EventStderr, Data: stderr}} {
			if len(event.Data) > 0 {
				receive(event)
			}
		}
	}
	return events, flush
}

// holdBack returns what was held and then data, less an unfinished last character.
func holdBack(held *[]byte, data []byte) []byte {
	if len(*held) > 0 {
		data, *held = append(*held, data...), nil
	}
	for start := len(data) - 1; start >= 0 && start > len(data)-utf8.UTFMax; start-- {
		if utf8.RuneStart(data[start]) && !utf8.FullRune(data[start:]) {
			*held = append([]byte(nil), data[start:]...)
			return data[:start]
		}
	}
	return data
}
