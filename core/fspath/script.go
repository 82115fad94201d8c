package fspath

import (
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Head is the start of a regular file, or nothing.
func Head(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 4096))
	return string(head)
}

// A Shebang is what a script's "#!" line runs.
type Shebang struct {
	// Interpreter is a path, or a bare name that env looks up. It is empty for a file that is no script.
	Interpreter string
	Flags       []string
}

// ShebangOf reads a file's first line.
func ShebangOf(path string) Shebang {
	line, _, _ := strings.Cut(Head(path), "\n")
	line, isScript := strings.CutPrefix(line, "#!")
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
	if !isScript || len(words) == 0 {
		return Shebang{}
	}
	if filepath.Base(words[0]) == "env" {
		for i, word := range words[1:] {
			if !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") && words[i] != "-u" {
				return Shebang{word, words[i+2:]}
			}
		}
	}
	return Shebang{words[0], words[1:]}
}
