// Package mask keeps secrets out of what a run shows.
package mask

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"
)

// Cover stands in for a secret.
const Cover = "***"

// Secrets are the values to hide in one run. The zero value hides nothing.
type Secrets struct{ forms []form }

type form struct {
	name string
	text []byte
}

// Add hides a value as it is, as JSON writes it, as a terminal shows it, and as it goes into a URL or a header.
func (s *Secrets) Add(name, value string) {
	quoted, _ := jsontext.AppendQuote(nil, value)
	escaped := string(quoted[1 : len(quoted)-1])
	spellings := []string{value, escaped, asciiOnly(escaped), strings.ReplaceAll(value, "\n", "\r\n")}
	if trimmed := strings.TrimSpace(value); len(trimmed) >= shortestEncoded {
		query := url.QueryEscape(trimmed)
		spellings = append(spellings, trimmed, query, strings.ReplaceAll(query, "+", "%20"))
		spellings = append(spellings, inBase64(trimmed)...)
	}
	slices.Sort(spellings)
	for _, text := range slices.Compact(spellings) {
		s.forms = append(s.forms, form{name, []byte(text)})
	}
}

// shortestEncoded keeps the few letters of a short secret's encoding from being found by chance.
const shortestEncoded = 8

// inBase64 gives the letters that the value alone decides, wherever it stands in what is encoded, as after "user:".
func inBase64(value string) (spellings []string) {
	for before := range 3 {
		first, end := (before*8+5)/6, (before+len(value))*8/6
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
			spellings = append(spellings, encoding.EncodeToString(append(make([]byte, before), value...))[first:end])
		}
	}
	return spellings
}

func asciiOnly(text string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < 0x80 {
			out.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// None reports whether there is nothing to hide.
func (s *Secrets) None() bool { return len(s.forms) == 0 }

// In returns the name of a secret that is in data, or "".
func (s *Secrets) In(data []byte) string {
	for _, f := range s.forms {
		if bytes.Contains(data, f.text) {
			return f.name
		}
	}
	return ""
}

// Begins reports whether data holds a secret, or ends in what may be the start of one.
func (s *Secrets) Begins(data []byte) bool {
	return s.In(data) != "" || s.undecidedFrom(data) < len(data)
}

// undecidedFrom is where the longest end of data that may start a secret begins.
func (s *Secrets) undecidedFrom(data []byte) int {
	from := len(data)
	for _, f := range s.forms {
		for i := max(0, len(data)-len(f.text)+1); i < from; i++ {
			if bytes.HasPrefix(f.text, data[i:]) {
				from = i
			}
		}
	}
	return from
}

// InJSON is [Secrets.In] that also looks behind every way of escaping a string.
func (s *Secrets) InJSON(data []byte) string {
	if name := s.In(data); name != "" || s.None() || !bytes.Contains(data, []byte{'\\'}) {
		return name
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(data))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return ""
		}
		if name := s.In([]byte(token.String())); name != "" {
			return name
		}
	}
}

// Text returns text with each secret covered.
func (s *Secrets) Text(text string) string {
	if s.None() {
		return text
	}
	var out strings.Builder
	w := s.Writer(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Flush()
	return out.String()
}

// Writer covers the secrets in a stream, wherever its writes split them.
func (s *Secrets) Writer(to io.Writer) *Writer { return &Writer{secrets: s, to: to} }

// A Writer holds back only bytes that could be the start of a secret.
type Writer struct {
	secrets *Secrets
	to      io.Writer
	held    []byte
	// covered counts the held bytes that belong to a secret already written as covered.
	covered int
}

func (w *Writer) Write(data []byte) (int, error) {
	if w.secrets.None() {
		return w.to.Write(data)
	}
	w.held = append(w.held, data...)
	return len(data), w.release(w.secrets.undecidedFrom(w.held))
}

// Flush writes what is held. Leave it out for a stream that was cut short,
// whose last bytes may be half a secret.
func (w *Writer) Flush() error { return w.release(len(w.held)) }

// release writes the held bytes before end. Secrets that overlap share one cover.
func (w *Writer) release(end int) error {
	var out []byte
	for _, found := range w.matchesBefore(end) {
		if found.start >= w.covered {
			out = append(append(out, w.held[w.covered:found.start]...), Cover...)
		}
		w.covered = max(w.covered, found.end)
	}
	out = append(out, w.held[min(w.covered, end):end]...)
	w.held, w.covered = append(w.held[:0], w.held[end:]...), max(0, w.covered-end)
	if len(out) == 0 {
		return nil
	}
	_, err := w.to.Write(out)
	return err
}

type span struct{ start, end int }

func (w *Writer) matchesBefore(end int) []span {
	var spans []span
	for _, f := range w.secrets.forms {
		for from := 0; from < end; {
			offset := bytes.Index(w.held[from:], f.text)
			if offset < 0 || from+offset >= end {
				break
			}
			spans = append(spans, span{from + offset, from + offset + len(f.text)})
			from += offset + 1
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	return spans
}
