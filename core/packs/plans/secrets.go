package plans

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/schemas/toolchain"
)

// HoldsSecrets reports whether a name is that of a file, or a hidden folder, that usually does.
func HoldsSecrets(name string) bool {
	const names = " .git .hg .svn .git-credentials .gitconfig .netrc .npmrc .yarnrc .yarnrc.yml .pypirc .pgpass .my.cnf .htpasswd .s3cfg .boto" +
		" .ssh .gnupg .aws .azure .kube .docker .dockercfg .config .password-store .terraform .terraformrc .streamlit .dev.vars .flaskenv "
	name = strings.ToLower(name)
	return isKeyFile(name) || hidden(name) && (strings.HasPrefix(name, ".env") || strings.Contains(names, " "+name+" ") ||
		slices.ContainsFunc([]string{"secret", "credential", "token", "passw", "_history"}, func(word string) bool { return strings.Contains(name, word) }))
}

// isKeyFile goes by the ending too, since secrets.py is code.
func isKeyFile(name string) bool {
	ending := filepath.Ext(name)
	switch stem := strings.TrimSuffix(name, ending); ending {
	case ".env", ".key", ".p12", ".pfx", ".jks":
		return true
	case "":
		return slices.Contains([]string{"id_rsa", "id_ecdsa", "id_ed25519"}, stem)
	case ".pem":
		return strings.HasSuffix(stem, "key") && !strings.Contains(stem, "pub") || stem == "private"
	case ".json", ".yaml", ".yml", ".toml", ".ini", ".txt":
		return slices.Contains([]string{"secret", "secrets", "credentials", "token", "service-account", "service_account"}, stem) || strings.HasPrefix(stem, "client_secret")
	}
	return false
}

// withholdSecrets narrows each granted folder of the program's own code around what [HoldsSecrets].
func (s *search) withholdSecrets(runtime []string) {
	w := withholding{search: s, skipped: slices.Clone(runtime), watched: map[string]bool{}}
	for _, stamp := range s.Watch.Stamps {
		w.watched[stamp.Path] = true
	}
	for _, library := range s.Libraries {
		if library = fspath.Resolve(library); !s.InProject(library) && !s.TooWide(library) {
			w.skipped = append(w.skipped, library)
		}
	}
	var read []string
	for _, written := range slices.Compact(s.Read) {
		if slices.Contains(s.whole, written) {
			if parts, narrowed := w.narrow(fspath.Resolve(written)); narrowed {
				read, s.Visible = append(read, parts...), append(s.Visible, written)
				continue
			}
		}
		read = append(read, written)
	}
	s.Read = read
}

type withholding struct {
	*search
	// skipped are the runtime's folders, and libraries from outside the project.
	skipped []string
	watched map[string]bool
}

// narrow lists what may be granted of a folder that has a secret somewhere below it.
// It watches every folder that it reads, so a secret that comes later is found.
func (w *withholding) narrow(folder string) (parts []string, narrowed bool) {
	if toolchain.Fills(filepath.Base(folder)) || fspath.WithinAny(folder, w.skipped) {
		return nil, false
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return nil, false
	}
	if !w.watched[folder] {
		w.watched[folder] = true
		w.Watch.add(folder)
	}
	entries, err := os.ReadDir(folder)
	w.entries += len(entries)
	narrowed = err != nil // A folder that cannot be listed may still be entered.
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch {
		case entry.Type() == fs.ModeSymlink: // Named in a grant, it would give what it leads to.
		case HoldsSecrets(entry.Name()):
			narrowed = true
		case entry.IsDir():
			inner, innerNarrowed := w.narrow(path)
			if narrowed = narrowed || innerNarrowed; !innerNarrowed {
				inner = []string{path}
			}
			parts = append(parts, inner...)
		case entry.Type().IsRegular():
			parts = append(parts, path)
		}
	}
	return parts, narrowed
}
