// Package toolchain is what the core and the packs agree on about functions
// that a .ael file holds in another language.
package toolchain

// Packs gives the bundled pack for each language that has one. A project names
// the pack of any other in toolchains.
func Packs() map[string]string {
	return map[string]string{
		"python":     "execution/python",
		"javascript": "execution/javascript",
		"java":       "execution/jvm",
		"csharp":     "execution/dotnet",
	}
}
