package fspath

// A Stamp tells whether what a path leads to has changed, without reading it.
// Only Path is set if it leads to nothing.
type Stamp struct {
	Path string `json:"path"`
	// Device and File tell one file from another of the same name.
	Device uint64 `json:"device,omitzero"`
	File   uint64 `json:"file,omitzero"`
	Size   int64  `json:"size,omitzero"`
	// Changed is the time of the last change of any kind, which no program can set back.
	Changed int64 `json:"changed,omitzero"`
}
