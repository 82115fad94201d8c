// Package schemas holds the CUE schema of ael.cue. Its sub-packages hold the
// rest of what two sides must agree on.
package schemas

import "embed"

// CUE has the schema's files. Together they define #Project.
//
//go:embed *.cue
var CUE embed.FS
