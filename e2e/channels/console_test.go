//go:build linux

package channels

import (
	_ "embed"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
)

//go:embed testdata/console.cue
var consoleDeclarations string

func TestTheConsoleInChromium(t *testing.T) {
	t.Parallel()
	chromium := rig.Need(t, "chromium")
	p := rig.New(t, map[string]string{"ael.cue": consoleDeclarations, "rules/all": ""}, "execution/process", "execution/shell", "server/http")
	p.Env = []string{"AEL_TOKEN=" + token}
	node(t, "playwright-core", "console.mjs", chromium, p.Serve("--http", "127.0.0.1:0").Printed["http"])
}
