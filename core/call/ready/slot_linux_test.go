//go:build amd64 || arm64

package ready

import (
	"testing"

	"github.com/ael-lang/ael/core/box"
)

func TestAProcessThatStillWaitsIsNotStartedAgain(t *testing.T) {
	waiting := &box.Process{}
	s := &Slot{kind: Warm, process: waiting}
	s.BeginSoon(func() box.Command {
		t.Error("a second process was started in the box")
		return box.Command{}
	})
	if s.settle(true); s.process != waiting {
		t.Error("the waiting process was forgotten")
	}
}
