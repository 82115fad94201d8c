package home

import (
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text reads a file as people save it: a byte order mark is dropped, and
// UTF-16 becomes UTF-8. Other bytes pass unchanged, for the parser to judge.
func Text(file io.Reader) io.Reader { return transform.NewReader(file, asSaved()) }

// TextBytes is [Text] for what is in memory already.
func TextBytes(data []byte) []byte {
	if len(data) == 0 || data[0] < utf8.RuneSelf {
		return data // No mark starts so, and a large input is spared a copy.
	}
	text, _, _ := transform.Bytes(asSaved(), data) // Broken UTF-16 is replaced, never an error.
	return text
}

func asSaved() transform.Transformer { return unicode.BOMOverride(encoding.Nop.NewDecoder()) }
