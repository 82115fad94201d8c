package main

import (
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/schemas/run"
)

const mostMemory run.Size = 1 << 30

// answer prints what evaluate gives, unless ael goes away first,
// which closes standard input, or the evaluation runs away.
func answer(evaluate func() (any, error)) error {
	debug.SetMaxStack(int(mostMemory / 4))
	ended := make(chan error)
	go func() {
		_, err := io.Copy(io.Discard, os.Stdin)
		ended <- err
	}()
	go func() { ended <- watchMemory() }()
	go func() {
		value, err := evaluate()
		if err == nil {
			err = json.MarshalWrite(os.Stdout, value, jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))
		}
		ended <- err
	}()
	return <-ended
}

func watchMemory() error {
	sample := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	for {
		time.Sleep(20 * time.Millisecond)
		if metrics.Read(sample); sample[0].Value.Uint64() > uint64(mostMemory) {
			return fmt.Errorf("it needs more than %s of memory", mostMemory)
		}
	}
}
