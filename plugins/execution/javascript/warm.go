package main

import (
	_ "embed"
	"net/url"
	"slices"
	"strings"

	"github.com/ael-lang/ael/schemas/sdk"
)

//go:embed warm.js
var warmSource string

// Node starts workers and forked children with the same flags, and they get no call.
const preloadedWait = `import { createRequire } from "node:module";
import { isMainThread } from "node:worker_threads";
if (isMainThread) {
  process.execArgv.shift();
  awaitCall(createRequire(process.execPath));
}
`

// waiting is nil where a flag would have Node run other code before the call.
func waiting(d sdk.Declaration, plan sdk.Plan) *sdk.Waiting {
	for _, flag := range d.Flags {
		name, _, _ := strings.Cut(flag, "=")
		if slices.Contains([]string{"-r", "--require", "--import", "--loader", "--experimental-loader"}, name) || strings.HasPrefix(name, "--env-file") ||
			strings.HasPrefix(name, "--watch") || strings.HasPrefix(name, "--test") || strings.Contains(name, "config-file") {
			return nil
		}
	}
	w := &sdk.Waiting{Args: slices.Clone(plan.Args), Unless: []string{"NODE_OPTIONS"}}
	if script := slices.Index(w.Args, "-e") + 1; script > 0 {
		w.Adapter = "{\n" + warmSource + "awaitCall(require);\n}\n"
		w.Args[script] = "(() => " + w.Adapter + ")();\n" + w.Args[script]
		return w
	}
	w.Adapter = warmSource + preloadedWait
	w.Args = slices.Insert(w.Args, 0, "--import=data:text/javascript,"+url.PathEscape(w.Adapter))
	return w
}
