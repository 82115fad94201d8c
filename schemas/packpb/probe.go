// Package packpb is the protocol between ael and its packs, mostly generated from their .proto files.
package packpb

// Runs reports whether the probe's command is run, and not only looked for.
func (x *ProbeResponse) Runs() bool { return len(x.GetArgs()) > 0 || x.GetStdin() != "" }
