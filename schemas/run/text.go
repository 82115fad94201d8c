package run

import (
	"fmt"
	"strings"
	"unicode"
)

// String is the report for people, without what is hidden.
func (r *Report) String() string {
	var parts []string
	if r.ElapsedMS != nil {
		parts = append(parts, fmt.Sprintf("%.1f ms", *r.ElapsedMS))
	}
	names := []string{"queued", "in transit", "running", "CPU"}
	for i, time := range []*float64{r.QueuedMS, r.TransitMS, r.RunningMS, r.CPUMS} {
		if time != nil {
			parts = append(parts, fmt.Sprintf("%s %.1f ms", names[i], *time))
		}
	}
	if r.PeakMemory != nil {
		parts = append(parts, fmt.Sprintf("peak memory %.1f MiB", float64(*r.PeakMemory)/(1<<20)))
	}
	if tokens := r.Tokens.summary(); tokens != "" {
		parts = append(parts, "tokens: "+tokens)
	}
	return strings.Join(parts, ", ")
}

func (t *Tokens) summary() string {
	if t == nil {
		return ""
	}
	var parts []string
	names := []string{"input", "output", "total"}
	for i, count := range []*TokenCount{t.Input, t.Output, t.Total} {
		if count != nil && count.Count != nil {
			parts = append(parts, fmt.Sprintf("%s %d (%s)", names[i], *count.Count, count.Status))
		} else if count != nil {
			parts = append(parts, names[i]+" unknown")
		}
	}
	return strings.Join(parts, ", ")
}

// Printable escapes what would move a terminal's cursor, or reorder or hide text.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\n':
			out.WriteString(`\n`)
		case unicode.IsGraphic(r):
			out.WriteRune(r)
		default:
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return out.String()
}

// MaxLine is the longest line that a terminal passes on whole, in bytes.
const MaxLine = 4094

// CheckLine refuses text that would not arrive as one line of text.
func CheckLine(line string) error {
	if len(line) > MaxLine {
		return Problemf(BadInput, "a line of %d bytes is too long for a terminal, which takes %d", len(line), MaxLine).
			Hintf("send less, or pass the text in a file")
	}
	if at := strings.IndexFunc(line, unicode.IsControl); at >= 0 {
		return Problemf(BadInput, "%q would act as a key, not as text", []rune(line[at:])[0]).
			Hintf("send one line, with no tabs or other control characters")
	}
	return nil
}
