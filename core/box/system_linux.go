//go:build linux && (amd64 || arm64)

package box

import (
	"os"
	"path"
	"slices"
)

// What every program may read, where it exists.
var (
	systemFolders = []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/var/cache/fontconfig", "/var/lib/texmf",
		"/sys/devices/system/cpu", "/sys/kernel/mm/transparent_hugepage",
	}
	// systemPrivate lie among those, and hold settings, data and projects.
	systemPrivate = []string{"/usr/local/etc", "/usr/local/var", "/usr/local/src", "/usr/src"}
	// The rest of /etc holds passwords, keys and other programs' settings.
	systemSettings = []string{
		"alternatives", "ca-certificates", "crypto-policies", "dpkg", "fonts", "gai.conf", "gitconfig", "groff", "group", "host.conf", "hosts", "ImageMagick-*",
		"inputrc", "java*", "ld.so.*", "ld-musl-*", "locale.alias", "localtime", "magic", "mime.types", "nsswitch.conf",
		"os-release", "papersize", "passwd", "perl", "protocols", "python*", "resolv.conf", "services", "terminfo", "texmf", "timezone", "xml",
	}
	systemTrust   = []string{"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/pki/tls/openssl.cnf"}
	systemDevices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}
	// systemFacts are for a box with no /proc of its own.
	systemFacts = []string{"/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/filesystems", "/proc/version", "/proc/sys/vm", "/proc/sys/crypto"}
)

func systemPaths(ownProc bool) []string {
	paths := slices.Concat(systemFolders, systemTrust)
	if !ownProc {
		paths = append(paths, systemFacts...)
	}
	for _, name := range namesIn("/etc") {
		if slices.ContainsFunc(systemSettings, func(pattern string) bool {
			matches := false
			if pattern[0] == name[0] {
				matches, _ = path.Match(pattern, name)
			}
			return matches
		}) {
			paths = append(paths, "/etc/"+name)
		}
	}
	return paths
}

func namesIn(folder string) []string {
	dir, err := os.Open(folder)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	return names
}
