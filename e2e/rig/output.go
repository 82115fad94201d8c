package rig

import (
	"strings"
	"sync"
	"testing"
)

// An Output collects what a running command prints.
type Output struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (o *Output) Write(data []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.Write(data)
}

func (o *Output) String() string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.String()
}

// Await waits until the text has been printed.
func (o *Output) Await(t testing.TB, text string) {
	t.Helper()
	found := false
	defer func() {
		if !found {
			t.Logf("it printed:\n%s", o)
		}
	}()
	Eventually(t, "it prints "+text, func() bool {
		found = strings.Contains(o.String(), text)
		return found
	})
}
