package launch

import (
	"strings"
	"sync"
)

// A Head keeps the start of what is written to it, and drops the rest.
type Head struct {
	// Size is how many bytes are kept.
	Size int

	mu   sync.Mutex
	kept []byte
}

func (h *Head) Write(data []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.kept = append(h.kept, data[:min(len(data), h.Size-len(h.kept))]...)
	return len(data), nil
}

// String is what was kept, as valid UTF-8 with no space around it.
func (h *Head) String() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(h.kept), "\uFFFD"))
}
