package server

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ael-lang/ael/schemas/run"
)

// Tokens says who holds each token. They are looked up by digest, so the time
// that takes says nothing of a token.
type Tokens map[[sha256.Size]byte]holder

type holder struct {
	name     string
	mayWrite bool
}

// ParseTokens reads lines of NAME read|write TOKEN, past empty lines and "#" comments.
// Its errors never quote a line, since any word of a wrong one may be a token.
func ParseTokens(fileName string, file io.Reader) (Tokens, error) {
	const form = "write each line as NAME read TOKEN or NAME write TOKEN, with spaces between"
	tokens := Tokens{}
	lines := bufio.NewScanner(asSaved(file))
	for number := 1; lines.Scan(); number++ {
		words, position := strings.Fields(lines.Text()), fmt.Sprintf("%s:%d", fileName, number)
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		if len(words) != 3 {
			return nil, run.Problemf("", "the line has %d words, not 3", len(words)).At(position).Hintf(form)
		}
		if words[1] != "read" && words[1] != "write" {
			return nil, run.Problemf("", `the second word is neither "read" nor "write"`).At(position).Hintf(form)
		}
		if strings.ContainsFunc(words[2], func(r rune) bool { return r == ',' || r < '!' || r > '~' }) {
			return nil, run.Problemf("", "the token has a comma, or a character that is not ASCII").At(position).Hintf("make one with: openssl rand -hex 32")
		}
		key := sha256.Sum256([]byte(words[2]))
		if other, taken := tokens[key]; taken {
			return nil, run.Problemf("", "the token is the same as that of %s", other.name).At(position).Hintf("give each line a token of its own")
		}
		tokens[key] = holder{name: words[0], mayWrite: words[1] == "write"}
	}
	if err := lines.Err(); err != nil {
		return nil, run.Problemf("", "cannot read the tokens: %v", err).At(fileName).Hintf(form)
	}
	if len(tokens) == 0 {
		return nil, run.Problemf("", "it holds no tokens").At(fileName).Hintf(form)
	}
	return tokens, nil
}

// identify takes a token as a bearer's, or as the password of any user.
func (t Tokens) identify(request *http.Request) (holder, bool) {
	var candidates []string
	if user, password, ok := request.BasicAuth(); ok {
		// A client cannot tell a token with a colon in it from a user and a password.
		candidates = []string{password, user + ":" + password}
	} else if scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		candidates = []string{token}
	}
	for _, token := range candidates {
		if found, known := t[sha256.Sum256([]byte(token))]; known {
			return found, true
		}
	}
	return holder{}, false
}

// asSaved drops a byte order mark, and turns UTF-16 into UTF-8.
func asSaved(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}
