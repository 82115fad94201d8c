package run

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

func TestWrittenEnvelopeReadsBackWhole(t *testing.T) {
	text, code := strings.Repeat("é\x00\"€", 40000), 3
	want := &Envelope{
		ID: "1", Call: "c", Outcome: OK, Started: true, ExitCode: &code,
		Result: []byte(`{"id":9007199254740993}`),
		Stdout: &Stream{Text: &text, Bytes: []byte{0xff, 1}, Kept: 2, Produced: 9},
		Stderr: &Stream{}, Report: &Report{Tokens: UnknownTokens()},
	}
	var written bytes.Buffer
	if err := want.WriteJSON(&written); err != nil {
		t.Fatal(err)
	}
	got := &Envelope{}
	if err := json.Unmarshal(written.Bytes(), got); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %.300s", written.Bytes())
	}
}

func TestLimitsAreOnlyLowered(t *testing.T) {
	declared := Limits{Deadline: Duration(time.Minute), Output: 100}
	var asked Limits
	for name, text := range map[string]string{"deadline": "2h", "output": "10B", "memory": "64MiB", "temp": "1MB"} {
		if err := asked.Set(name, text); err != nil {
			t.Fatal(err)
		}
	}
	want := Limits{Deadline: Duration(time.Minute), Output: 10, Memory: 64 << 20, Temp: 1000000}
	if got := declared.Narrow(asked); got != want {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func TestBadLimitsAreRefused(t *testing.T) {
	for _, pair := range [][2]string{{"deadline", "5"}, {"deadline", "-1s"}, {"memory", "lots"}, {"output", "0"}, {"processes", "0"}, {"ram", "1GiB"}} {
		if err := new(Limits).Set(pair[0], pair[1]); err == nil {
			t.Errorf("%s=%s was accepted", pair[0], pair[1])
		}
	}
}

func TestSizesSurviveBeingWritten(t *testing.T) {
	for _, size := range []Size{1, 1023, 1024, 1500, 16 << 20, 10_000_000, 3 << 30, 1<<40 + 1} {
		var got Size
		if err := got.UnmarshalText([]byte(size.String())); err != nil || got != size {
			t.Errorf("%d, written %s, read back as %d: %v", size, size, got, err)
		}
	}
}
