package draft

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/home"
)

const (
	settingsName = `(?i)\.(toml|ya?ml|ini|cfg|conf|config|properties)$|(config|settings).*\.(json|xml)$|^\.\w+rc(\.\w+)?$|^\.editorconfig$`
	secretName   = `(?i)(^|[._-])env($|\.)|secret|credential|token|passw|^id_|\.(key|pem|p12|pfx|jks)$|^\.(net|npm|pypi|yarn|bash|zsh)rc`
	// mostSearched is how much of a program's text is searched for the names of files.
	mostSearched = 1 << 20
)

// grantNeighbours lets the program read the configuration files beside it, and
// the files there that its text names. What may hold a secret is left to the user.
func (d *drafter) grantNeighbours() {
	folder, secret := filepath.Dir(d.base.Program), regexp.MustCompile(secretName)
	mentioned := mentionedFiles(d.base.Program)
	var withheld []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(settingsIn(folder), mentioned...)))) {
		path := filepath.Join(folder, name)
		info, err := os.Lstat(path)
		switch {
		case err != nil || !info.Mode().IsRegular() || path == d.base.Program || filepath.Ext(path) == filepath.Ext(d.base.Program):
		case !fspath.Within(fspath.Resolve(path), fspath.Resolve(folder)) || fspath.WithinAny(fspath.Resolve(path), d.project.Private()):
		case secret.MatchString(name) || strings.HasPrefix(name, ".") && filepath.Dir(name) != ".":
			withheld = append(withheld, d.project.Relative(path))
		default:
			d.base.Permissions.Read = append(d.base.Permissions.Read, path)
		}
	}
	if len(withheld) > 0 {
		d.base.notes = append(d.base.notes, "Not granted, since they may hold secrets: "+strings.Join(withheld, ", ")+".")
	}
	if len(d.base.Permissions.Read) > 0 {
		d.base.Dir = folder // Programs mostly look for such files in the working directory.
	}
}

// settingsIn finds none in the home folder, whose files belong to other programs.
func settingsIn(folder string) (names []string) {
	if fspath.Resolve(folder) == fspath.Resolve(home.User()) {
		return nil
	}
	entries, _ := os.ReadDir(folder)
	settings := regexp.MustCompile(settingsName)
	for _, entry := range entries {
		if settings.MatchString(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names
}

func mentionedFiles(program string) (names []string) {
	file, err := os.Open(program)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, mostSearched))
	for _, name := range regexp.MustCompile(`[\w./-]*\.\w+`).FindAllString(string(text), -1) {
		if name = filepath.Clean(strings.TrimPrefix(name, "/")); filepath.IsLocal(name) {
			names = append(names, name)
		}
	}
	return names
}
