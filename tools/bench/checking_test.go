package bench

import (
	"encoding/json"
	"testing"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/schemas/run"
)

func BenchmarkChecking(b *testing.B) {
	p := scorer(b, "execution/process")
	var calls []run.Callable
	must(b, jsonv2.Unmarshal([]byte(p.Must("list", "--json").Stdout), &calls))
	checking := func(data []byte) side {
		return side{"checking", func() error { _, err := calls[0].Result.CheckResult(data); return err }}
	}
	one, ten := claim(1e6), claim(10e6)
	decoding := side{"json.Unmarshal into any", func() error { return json.Unmarshal(one, new(any)) }}
	comparison{name: "Checking, 1 MB of records", ours: checking(one), baseline: decoding, rounds: 40, target: 1}.run(b)
	tenth := checking(one)
	tenth.name = "1 MB"
	comparison{name: "Checking, 10 MB", ours: checking(ten), baseline: tenth, rounds: 20, target: 11}.run(b)
}
