package main

import (
	"cmp"
	"embed"
	"net/http"
	"path"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/sdk/channel/web"
)

//go:embed console
var consoleFiles embed.FS

// Trusted types make the browser refuse any text that a script would turn into markup.
const consolePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// console serves the page and its files. They hold nothing of the project, so they need no token.
func console(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(r.PathValue("file"), "index.html")
	content, err := consoleFiles.ReadFile("console/" + name)
	if err != nil {
		web.Refuse(w, messages.Refusef(messages.NotFound, "the console has no file %q", name))
		return
	}
	// The host's own table of types may be wrong, and browsers are strict about scripts.
	types := map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
	w.Header().Set("Content-Type", types[path.Ext(name)]+"; charset=utf-8")
	w.Header().Set("Content-Security-Policy", consolePolicy)
	w.Header().Set("Referrer-Policy", "same-origin")
	_, _ = w.Write(content)
}
