// Command faulty is a pack that makes the mistake that its call's program is named after.
package main

import (
	"os"
	"path/filepath"
	"time"

	"github.com/ael-lang/ael/schemas/sdk"
)

// protocol is set by the linker.
var protocol string

type faulty struct{}

func (faulty) Probe(sdk.Declaration) (sdk.Probe, error) { return sdk.Probe{Command: "sh"}, nil }

func (faulty) Plan(d sdk.Declaration, _ string) (sdk.Plan, error) {
	plan := sdk.Plan{Args: []string{d.Program}}
	switch filepath.Base(d.Program) {
	case "crash.sh":
		panic("out of cheese")
	case "hang.sh":
		time.Sleep(time.Hour)
	case "greedy.sh":
		plan.RuntimeDirs = []string{filepath.Dir(d.Project)}
	case "vandal.sh":
		return plan, os.WriteFile(filepath.Join(d.Project, "ael.lock"), nil, 0o644)
	}
	return plan, nil
}

func main() {
	if protocol != "" {
		sdk.Handshake.ProtocolVersion = 99
	}
	sdk.ServeRuntime(faulty{})
}
