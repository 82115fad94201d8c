package compile

import (
	"cmp"
	"io/fs"
	"maps"
	"net/netip"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/shape"
)

func (c *compiler) readSecrets(section node) {
	c.project.Secrets = map[string]project.Secret{}
	for name, n := range section.fields() {
		n.exactlyOne("env", "file")
		if env := n.get("env"); env.exists() {
			checkVariable(env, env.text())
		}
		c.project.Secrets[name] = project.Secret{
			Env: n.get("env").text(), File: n.get("file").file(), Unmasked: n.get("mask").is(false), Position: n.position(),
		}
	}
}

// readSecretName reads the name of a secret, which must be declared.
func (c *compiler) readSecretName(n node) string {
	name := n.text()
	if _, declared := c.project.Secrets[name]; name != "" && !declared {
		found := n.doubt("there is no secret named %q", name)
		found.hint(`declare it, as in secrets: %q: env: "VARIABLE"`, name)
		if known := slices.Sorted(maps.Keys(c.project.Secrets)); shape.Nearest(name, known) != "" {
			found.hint("%s", project.Suggest(name, known))
		}
	}
	return name
}

var registryName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*$`)

func (c *compiler) readRegistries(section node) {
	c.project.Registries = map[string]project.Registry{}
	for name, n := range section.fields() {
		registry := project.Registry{URL: readRegistryURL(n.get("url")), Keys: n.get("key").files(), Position: n.position()}
		if n.get("key").isText() {
			registry.Keys = []string{n.get("key").file()}
		}
		if !registryName.MatchString(name) {
			n.fault("%q cannot be the first part of a pack's name", name).hint("use lower-case letters, digits and hyphens")
		}
		c.project.Registries[name] = registry
	}
	if len(c.problems) == 0 {
		c.soundRegistries = c.project.Registries
	}
}

func readRegistryURL(n node) string {
	if !strings.Contains(n.text(), "://") {
		return n.file()
	}
	address, err := url.Parse(n.text())
	switch {
	case err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http":
		n.doubt("is not a registry's address").hint(`write it like "https://packs.example", or give the path of a folder`)
	case address.User != nil:
		n.doubt("holds a user name or password").hint("remove it, and use docker login or $AEL_REGISTRY_TOKEN")
	case address.Scheme == "http" && !isLoopback(address.Hostname()):
		n.doubt("plain HTTP works only on loopback").hint("use https://")
	}
	return n.text()
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

func (c *compiler) readCallers(section node) {
	c.project.Callers = map[string]project.Caller{}
	owners := map[string]string{}
	for name, n := range section.fields() {
		token := n.get("token").get("secret")
		caller := project.Caller{
			TokenSecret: c.readSecretName(token),
			Device:      n.get("device").text(),
			// Callers share resident processes only where they say so.
			Tenant: cmp.Or(n.get("tenant").text(), name),
			Calls:  c.readCallNames(n.get("calls")),
		}
		if other, taken := owners[caller.TokenSecret]; taken && caller.TokenSecret != "" {
			token.doubt("is also the token of %q, so the two could not be told apart", other).hint("give each caller a secret of its own")
		}
		if other, taken := c.project.CallerAt(caller.Device); taken {
			n.get("device").doubt("is also the device of %q", other).hint("give each board a line of its own")
		} else if caller.Device != "" && caller.TokenSecret != "" {
			n.get("device").doubt("a caller is known by a token or by a device, not by both").hint("declare two callers")
		}
		owners[caller.TokenSecret] = name
		c.project.Callers[name] = caller
	}
}

func (c *compiler) readExpose(section node) {
	names := c.readCallNames(section)
	if !section.exists() || slices.Contains(names, "*") {
		names = append(c.project.CallNames(), slices.DeleteFunc(names, func(name string) bool {
			return name == "*" || c.project.Call(name) != nil
		})...)
	}
	c.project.Expose = names
}

func (c *compiler) readCallNames(list node) (names []string) {
	for _, n := range list.items() {
		name := n.text()
		if !n.sound() || slices.Contains(names, name) {
			continue
		}
		switch {
		case name == "*" || c.project.Call(name) != nil:
		case c.hasComponents():
			c.project.Mentions = append(c.project.Mentions, project.Mention{Name: name, Position: n.position()})
		default:
			n.fault("there is no call named %q", name).hint("%s", project.Suggest(name, c.project.CallNames()))
		}
		names = append(names, name)
	}
	return names
}

// hasComponents reports whether a name could be that of a node or an agent.
func (c *compiler) hasComponents() bool {
	_ = filepath.WalkDir(c.project.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Ext(path) == ".ael" {
			c.componentFile = path
			c.project.MadeFrom[path] = project.FingerprintFile(path)
		}
		if c.componentFile != "" {
			return fs.SkipAll
		}
		return nil
	})
	return c.componentFile != ""
}

func (c *compiler) readReports(section node) {
	c.project.Reports = project.Reports{None: section.is(false), Hide: section.get("hide").texts(), Off: section.get("off").texts()}
}
