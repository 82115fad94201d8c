package mask

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestEverySpellingIsCovered(t *testing.T) {
	var secrets Secrets
	secrets.Add("key", "pä\"ss\nword")
	for _, text := range []string{"pä\"ss\nword", `pä\"ss\nword`, `p\u00e4\"ss\nword`, "pä\"ss\r\nword"} {
		if got := secrets.Text("<" + text + ">"); got != "<***>" {
			t.Errorf("%q became %q", text, got)
		}
	}
	if got := secrets.InJSON([]byte(`{"a":"\u0070ä\u0022ss\u000aword"}`)); got != "key" {
		t.Errorf("an escaped secret was not found: %q", got)
	}
}

func TestASecretIsCoveredInAURLAndAHeader(t *testing.T) {
	const value = "p?ss w>rd/12~~~"
	var secrets Secrets
	secrets.Add("key", value+"\n")
	for text, want := range map[string]string{
		value: "***", "?k=p%3Fss+w%3Erd%2F12~~~&": "?k=***&", "p%3Fss%20w%3Erd%2F12~~~": "***",
		base64.StdEncoding.EncodeToString([]byte("me:" + value)):      "bWU6***",
		base64.StdEncoding.EncodeToString([]byte("ann:" + value)):     "YW5uOn***g==",
		base64.RawURLEncoding.EncodeToString([]byte("user:" + value)): "dXNlcjp***4",
	} {
		if got := secrets.Text(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestOverlappingSecretsLeaveNothing(t *testing.T) {
	var secrets Secrets
	secrets.Add("a", "abcd")
	secrets.Add("b", "cdef")
	if got := secrets.Text("x abcdef abc"); got != "x *** abc" {
		t.Fatalf("got %q", got)
	}
}

func TestWhereWritesSplitMakesNoDifference(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(length int) string {
		letters := make([]byte, length)
		for i := range letters {
			letters[i] = "abc"[random.IntN(3)]
		}
		return string(letters)
	}
	for range 3000 {
		var secrets Secrets
		first, second, text := word(2+random.IntN(4)), word(2+random.IntN(4)), word(40)
		secrets.Add("first", first)
		secrets.Add("second", second)
		var out strings.Builder
		w := secrets.Writer(&out)
		for rest := text; rest != ""; {
			n := 1 + random.IntN(min(len(rest), 6))
			_, _ = w.Write([]byte(rest[:n]))
			rest = rest[n:]
		}
		_ = w.Flush()
		if got := out.String(); got != secrets.Text(text) || strings.Contains(got, first) || strings.Contains(got, second) {
			t.Fatalf("%q and %q in %q: got %q, and %q in one piece", first, second, text, got, secrets.Text(text))
		}
	}
}
