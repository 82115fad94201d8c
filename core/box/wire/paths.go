package wire

import "strings"

// Within reports whether path is folder or lies below it. Both are clean and absolute.
func Within(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, folder)
	return ok && (rest == "" || rest[0] == '/' || folder == "/")
}
