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

// grantNeighbours lets the program read the configuration files beside it, the files there that its text names,
// the project's settings for it, and the files in its arguments. It returns those that may hold a secret, which are left to the user.
func (d *drafter) grantNeighbours() (secrets []string) {
	if program := d.base.Program; filepath.IsAbs(program) {
		folder := filepath.Dir(program)
		isCode := func(name string) bool { return filepath.Ext(name) == filepath.Ext(program) }
		secrets = d.grant(folder, slices.DeleteFunc(append(settingsIn(folder), mentionedFiles(program)...), isCode))
		if len(d.base.Permissions.Read) > 0 {
			d.base.Dir = folder // Programs mostly look for such files in the working directory.
		}
	}
	secrets = slices.Concat(secrets, d.grant(d.base.Dir, namedFiles(strings.Join(d.Args, " "))), d.grant(d.project.Dir, d.ownSettings()))
	return slices.Compact(slices.Sorted(slices.Values(secrets)))
}

func (d *drafter) grant(folder string, names []string) (secrets []string) {
	secret := regexp.MustCompile(secretName)
	for _, name := range slices.Sorted(slices.Values(names)) {
		path := filepath.Join(folder, name)
		info, err := os.Lstat(path)
		switch {
		case err != nil || !info.Mode().IsRegular() || path == d.base.Program || slices.Contains(d.base.Permissions.Read, path):
		case !fspath.Within(fspath.Resolve(path), fspath.Resolve(folder)) || fspath.WithinAny(fspath.Resolve(path), d.project.Private()):
		case secret.MatchString(name) || secret.MatchString(filepath.Base(name)) || slices.ContainsFunc(strings.Split(filepath.ToSlash(name), "/"), plans.HoldsSecrets),
			strings.HasPrefix(name, ".") && filepath.Dir(name) != ".":
			secrets = append(secrets, path)
		default:
			d.base.Permissions.Read = append(d.base.Permissions.Read, path)
		}
	}
	return secrets
}

// ownSettings are the project's files that are named for the program, as .yamllint, eslint.config.mjs and tsconfig.json are.
func (d *drafter) ownSettings() []string {
	stem := regexp.QuoteMeta(strings.ToValidUTF8(d.stem, "?"))
	return namesIn(d.project.Dir, `(?i)^\.`+stem+`(rc|ignore)?(\.\w+)?$|^`+stem+`(\.?c?onfig\.\w+|\.(toml|ya?ml|ini|cfg|conf))$`)
}

// dropNeedlessGrants is for an installed program, whose folder the plan gives whole.
func (d *drafter) dropNeedlessGrants(plan *plans.Plan) {
	if fspath.Within(d.base.Dir, d.project.Dir) {
		return
	}
	read := slices.DeleteFunc(d.base.Permissions.Read, func(path string) bool { return fspath.WithinAny(fspath.Resolve(path), plan.Read) })
	if d.base.Permissions.Read = read; !slices.ContainsFunc(read, func(path string) bool { return fspath.Within(path, d.base.Dir) }) {
		d.base.Dir = d.project.Dir
	}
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
func settingsIn(folder string) []string {
	if fspath.Resolve(folder) == fspath.Resolve(home.User()) {
		return nil
	}
	return namesIn(folder, settingsName)
}

func namesIn(folder, pattern string) (names []string) {
	entries, _ := os.ReadDir(folder)
	wanted := regexp.MustCompile(pattern)
	for _, entry := range entries {
		if wanted.MatchString(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names
}

func mentionedFiles(program string) []string {
	file, err := os.Open(program)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, mostSearched))
	return namedFiles(string(text))
}

func namedFiles(text string) (names []string) {
	for _, name := range regexp.MustCompile(`[\w./-]*\.\w+`).FindAllString(text, -1) {
		if name = filepath.Clean(strings.TrimPrefix(name, "/")); filepath.IsLocal(name) {
			names = append(names, name)
		}
	}
	return names
}
