package run

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// WriteJSON writes the envelope as one line of JSON, with no newline.
//
// The result and the streams go out piece by piece, since escaping can make a
// stream six times its size.
func (e *Envelope) WriteJSON(w io.Writer) error {
	small := *e
	small.Result, small.Stdout, small.Stderr = nil, nil, nil
	head, err := json.Marshal(&small, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w) // It keeps the first error for Flush.
	_, _ = out.Write(head[:len(head)-1])
	if len(e.Result) > 0 {
		_, _ = out.WriteString(`,"result":`)
		_, _ = out.Write(e.Result)
	}
	e.Stdout.writeMember(out, "stdout")
	e.Stderr.writeMember(out, "stderr")
	_ = out.WriteByte('}')
	return out.Flush()
}

func (s *Stream) writeMember(out *bufio.Writer, name string) {
	if s == nil {
		return
	}
	fmt.Fprintf(out, `,"%s":{`, name)
	if s.Text != nil {
		_, _ = out.WriteString(`"text":"`)
		writeEscaped(out, *s.Text)
		_, _ = out.WriteString(`",`)
	}
	if s.Bytes != nil {
		_, _ = out.WriteString(`"bytes":"`)
		encoder := base64.NewEncoder(base64.StdEncoding, out)
		_, _ = encoder.Write(s.Bytes)
		_ = encoder.Close()
		_, _ = out.WriteString(`",`)
	}
	fmt.Fprintf(out, `"kept":%d,"produced":%d}`, s.Kept, s.Produced)
}

func writeEscaped(out *bufio.Writer, text string) {
	var quoted []byte
	for text != "" {
		end := min(len(text), 64<<10)
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end++
		}
		quoted, _ = jsontext.AppendQuote(quoted[:0], text[:end]) // It replaces invalid UTF-8.
		_, _ = out.Write(quoted[1 : len(quoted)-1])
		text = text[end:]
	}
}
