package box

import "github.com/ael-lang/ael/schemas/run"

// notIsolated is the refusal of [Policy.Isolate], which no trust lifts.
func notIsolated(why string) error {
	return run.Problemf(run.Unavailable, "this host cannot isolate: %s", why).
		Hintf("run it on Linux with user namespaces allowed; see ael doctor")
}
