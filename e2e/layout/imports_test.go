// Package layout holds the source tree to the rules of docs/architecture.md.
package layout

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
)

const module = "github.com/ael-lang/ael/"

// dependencies maps each of our packages to all that it links.
func dependencies(t *testing.T) map[string][]string {
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...")
	list.Dir, list.Env = rig.Checkout(), append(list.Environ(), "CGO_ENABLED=0")
	output, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	all := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(output), module, "//")) {
		words := strings.Fields(line)
		all[words[0]] = words[1:]
	}
	if len(all["//core/cmd/ael"]) == 0 {
		t.Fatal("the list of packages lacks ael itself")
	}
	return all
}

func below(path string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(path+"/", root+"/") })
}

// mayImport lists the parts of our own tree that a package may link.
func mayImport(path string) []string {
	switch parts := strings.Split(strings.TrimPrefix(path, "//"), "/"); parts[0] {
	case "schemas":
		return []string{"//schemas"}
	case "plugins":
		return []string{"//schemas", "//" + strings.Join(parts[:3], "/")}
	case "sign", "registry":
		return []string{"//schemas", "//sign", "//registry"}
	case "core":
		return []string{"//schemas", "//sign", "//registry", "//core"}
	}
	return []string{"/"}
}

func TestCoreAndPacksMeetOnlyInSchemas(t *testing.T) {
	for path, linked := range dependencies(t) {
		for _, dependency := range linked {
			if strings.HasPrefix(dependency, "//") && !below(dependency, mayImport(path)...) {
				t.Errorf("%s links %s", path, dependency)
			}
		}
	}
}

func TestOnlyOneHelperLinksCUE(t *testing.T) {
	for path, linked := range dependencies(t) {
		isProgram := below(path, "//plugins", "//core/cmd", "//registry/cmd")
		if links := slices.Contains(linked, "cuelang.org/go/cue"); isProgram && links != (path == "//core/cmd/ael-cue") {
			t.Errorf("%s links CUE: %v", path, links)
		}
	}
}

func TestTheCommandLineLinksNothingHeavy(t *testing.T) {
	all := dependencies(t)
	for _, path := range []string{"//core/cmd/ael", "//core/cmd/ael-box"} {
		for _, dependency := range all[path] {
			if below(dependency, "google.golang.org", "github.com/hashicorp", "github.com/sigstore", "oras.land",
				"modernc.org", "go.opentelemetry.io", "net/http", "crypto/tls") {
				t.Errorf("%s links %s, which every call would pay for at its start", path, dependency)
			}
		}
	}
}
