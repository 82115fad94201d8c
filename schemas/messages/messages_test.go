package messages

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/ael-lang/ael/schemas/run"
)

func TestCutTakesOnlyTheValueAtItsPath(t *testing.T) {
	for _, c := range []struct{ message, rest, value string }{
		{`{"a":{"b": [9007199254740993, 1.50] ,"c":1}}`, `{"a":{"b": {} ,"c":1}}`, `[9007199254740993, 1.50]`},
		{`{"x":{"a":{"b":1}},"a":{"\u0062":"}"}}`, `{"x":{"a":{"b":1}},"a":{"\u0062":{}}}`, `"}"`},
		{`{"a":{"b":{"k":1,"k":2}}}`, `{"a":{"b":{}}}`, `{"k":1,"k":2}`},
		{`{"a":{"c":"b"},"b":1}`, `{"a":{"c":"b"},"b":1}`, ``},
		{`{"a":[{"b":1}]}`, `{"a":[{"b":1}]}`, ``},
	} {
		rest, value, err := Cut([]byte(c.message), "a", "b")
		if err != nil || string(rest) != c.rest || string(value) != c.value {
			t.Errorf("%s: got %s and %s, %v", c.message, rest, value, err)
		}
	}
}

func TestBadMessagesAreRefusedUnderTheirRef(t *testing.T) {
	for _, c := range []struct{ message, ref, says string }{
		{`{"ref":7,"cal":"x"}`, `7`, `cal: unknown object member name`},
		{`{"call":3,"ref":"a"}`, `"a"`, `call: wrong type`},
		{`{"ref":1,"call":"x","limits":{"deadline":"soon"}}`, `1`, `deadline: "soon" is not a time`},
		{`{"ref":1,"call":"x","input":{"a":}}`, `1`, `(line 1, column 34)`},
		{`{"ref":1,"call":"x","input":1,"input":2}`, `1`, `"input" is given twice`},
		{`{"ref":1,"call":"x"} {}`, `1`, `more follows the value`},
		{`{"ref":1,"call":"x","cancel":true}`, `1`, `exactly one of`},
		{`{"ref":1,"call":"x","input":` + strings.Repeat("[", 20000), `1`, `nested more than 256`},
		{`{"call":"x"}`, ``, `needs a ref`},
		{`{"ref":{},"call":"x"}`, ``, `needs a ref`},
		{`[1]`, ``, `not a JSON object`},
		{`hello`, ``, `not JSON: it starts with "hello"`},
		{`now run it`, ``, `not JSON: it starts with "now run it"`},
	} {
		command, refusal := readCommand([]byte(c.message))
		if refusal == nil || !strings.Contains(refusal.Message, c.says) || len(refusal.Message) > 200 || string(command.Ref) != c.ref {
			t.Errorf("%.60s: got ref %q and %.300v", c.message, []byte(command.Ref), refusal)
		}
	}
}

func TestAnyMessageGetsAReplyThatIsJSON(t *testing.T) {
	parts := []string{`{`, `}`, `[`, `]`, `"ref":`, `"input":`, `"call":`, `"x"`, "\"\xff\"", `1`, `,`, `null`, ` `}
	rapid.Check(t, func(t *rapid.T) {
		message := "{" + strings.Join(rapid.SliceOf(rapid.SampledFrom(parts)).Draw(t, "parts"), "")
		command, refusal := readCommand([]byte(message))
		if text := Marshal(&reply{Ref: command.Ref, Error: refusal}); !jsontext.Value(text).IsValid() {
			t.Fatalf("%q got %q", message, text)
		}
	})
}

func TestAnEnvelopeKeepsItsRefAndDigits(t *testing.T) {
	text := envelopeReply(jsontext.Value(`18446744073709551615`), &run.Envelope{Outcome: run.OK, Result: jsontext.Value(`9223372036854775807`)})
	var got struct {
		Ref    uint64 `json:"ref"`
		Result int64  `json:"result"`
	}
	if err := json.Unmarshal(text, &got); err != nil || got.Ref != 1<<64-1 || got.Result != 1<<63-1 {
		t.Fatalf("%s: %v", text, err)
	}
}

func TestOutputIsNeverSplitInsideACharacter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		written := rapid.OneOf(rapid.SliceOf(rapid.Byte()), rapid.Map(rapid.String(), func(s string) []byte { return []byte(s) })).Draw(t, "written")
		var received []byte
		events, flush := WholeCharacters(func(event run.Event) {
			if utf8.Valid(written) && !utf8.Valid(event.Data) {
				t.Fatalf("%q is not text", event.Data)
			}
			received = append(received, event.Data...)
		})
		for left := written; len(left) > 0; {
			size := rapid.IntRange(1, min(5, len(left))).Draw(t, "size")
			events(run.Event{Kind: run.EventStderr, Data: left[:size:size]})
			left = left[size:]
		}
		if flush(); !bytes.Equal(received, written) {
			t.Fatalf("got %q", received)
		}
	})
}

func TestLinesGoOnAfterOneThatIsTooLong(t *testing.T) {
	long, tooLong := strings.Repeat("a", 2*Small), strings.Repeat("b", 4*Small)
	link := Lines(iotest.HalfReader(strings.NewReader("\ufeffone\r\n\n \n"+long+"\n"+tooLong+"\nlast")), io.Discard)
	for _, want := range []string{"one", long, tooLong[:Small], "last"} {
		line, err := link.Receive(func(size int64) error {
			if size > 3*Small {
				return Oversized("message", 3*Small)
			}
			return nil
		})
		if refusal, _ := errors.AsType[*Refusal](err); string(line) != want || (want[0] == 'b') != (refusal != nil && refusal.Code == TooLarge) {
			t.Fatalf("want %.10q, got %.10q, %v", want, line, err)
		}
	}
	if _, err := link.Receive(nil); !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
}

func TestABrokenLinkIsNeverSomethingToRetry(t *testing.T) {
	envelope, refusal := Settle("pay", nil, io.ErrUnexpectedEOF)
	if refusal != nil || envelope.Outcome != run.Unknown || !envelope.Started {
		t.Errorf("got %+v, %v", envelope, refusal)
	}
	if _, refusal := Settle("pay", nil, fmt.Errorf("pay: %w", run.ErrNoRoom)); refusal == nil || refusal.Code != NoRoom {
		t.Errorf("got %v", refusal)
	}
}
