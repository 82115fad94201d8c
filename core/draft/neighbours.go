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
	"github.com/ael-lang/ael/core/packs/plans"
)

const (
	settingsName = `(?i)\.(toml|ya?ml|ini|cfg|conf|config|properties)$|(config|settings).*\.(json|xml)$|^\.\w+rc(\.\w+)?$|^\.editorconfig$`
	secretName   = `(?i)(^|[._-])env($|\.)|secret|credential|token|passw|^id_|\.(key|pem|p12|pfx|jks)$|^\.(net|npm|pypi|yarn|bash|zsh)rc`
	// mostSearched is how much of a program's text is searched for the names of files.
	mostSearched = 1 << 20
)

// grantNeighbours lets the program read the configuration files beside it, and
// the files there that its text names. It returns those that may hold a secret, which are left to the user.
func (d *drafter) grantNeighbours() (secrets []string) {
	folder, secret := filepath.Dir(d.base.Program), regexp.MustCompile(secretName)
	mentioned := mentionedFiles(d.base.Program)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(settingsIn(folder), mentioned...)))) {
		path := filepath.Join(folder, name)
		info, err := os.Lstat(path)
		switch {
		case err != nil || !info.Mode().IsRegular() || path == d.base.Program || filepath.Ext(path) == filepath.Ext(d.base.Program):
		case !fspath.Within(fspath.Resolve(path), fspath.Resolve(folder)) || fspath.WithinAny(fspath.Resolve(path), d.project.Private()):
		case secret.MatchString(name) || secret.MatchString(filepath.Base(name)) || slices.ContainsFunc(strings.Split(filepath.ToSlash(name), "/"), plans.HoldsSecrets),
			strings.HasPrefix(name, ".") && filepath.Dir(name) != ".":
			secrets = append(secrets, path)
		default:
			d.base.Permissions.Read = append(d.base.Permissions.Read, path)
		}
	}
	if len(d.base.Permissions.Read) > 0 {
		d.base.Dir = folder // Programs mostly look for such files in the working directory.
	}
	return secrets
}

// noteSecrets goes by the plan, since a subfolder of code needs no grant.
func (d *drafter) noteSecrets(secrets []string, plan *plans.Plan) {
	var denied, readable []string
	for _, path := range secrets {
		if fspath.WithinAny(fspath.Resolve(path), plan.Read) {
			readable = append(readable, d.project.Relative(path))
		} else {
			denied = append(denied, d.project.Relative(path))
		}
	}
	if len(denied) > 0 {
		d.base.notes = append(d.base.notes, "Not granted, since they may hold secrets: "+strings.Join(denied, ", ")+".")
	}
	if len(readable) > 0 {
		d.base.notes = append(d.base.notes, "Readable with no grant, since they are in a folder of code: "+strings.Join(readable, ", ")+". Move any that holds a secret.")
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
