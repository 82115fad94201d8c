// Package draft tests that what ael draft prints passes ael check, and then works.
package draft

import (
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
)

func TestScripts(t *testing.T) { rig.Scripts(t, "testdata") }
