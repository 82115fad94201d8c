package chat

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/trust"
	"github.com/ael-lang/ael/schemas/run"
)

// A Confined is a pack, with all that it is given.
type Confined struct {
	Pack *packs.Installed
	Box  box.Policy
	// Env has no proxy's variables, so a request goes to the declared address.
	Env []string
}

// confine grants a pack nothing.
func confine(p *project.Project, pack *packs.Installed) *Confined {
	return &Confined{Pack: pack, Box: box.Policy{
		Permissions: run.Permissions{NoSpawn: true}, Project: p.Dir, Private: p.Private(), Frozen: p.Frozen(), Trusted: trust.Unconfined(p.Dir),
	}}
}

// confineModel grants the model's own address, and the authorities that the user names.
func confineModel(p *project.Project, pack *packs.Installed, model project.Model) (*Confined, error) {
	c := confine(p, pack)
	address, err := url.Parse(model.URL)
	if err != nil {
		return nil, err
	}
	if c.Box.AnyNetwork = model.AnyNetwork; !model.AnyNetwork {
		port := cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])
		c.Box.Network = []string{net.JoinHostPort(address.Hostname(), port)}
	}
	for _, name := range []string{"SSL_CERT_FILE", "SSL_CERT_DIR"} {
		paths := filepath.SplitList(os.Getenv(name))
		for i := range paths {
			if paths[i], err = filepath.Abs(paths[i]); err != nil { // The pack starts in another folder.
				return nil, err
			}
			if _, err := os.Stat(paths[i]); err == nil {
				c.Box.Read = append(c.Box.Read, paths[i])
			}
		}
		c.Env = append(c.Env, name+"="+strings.Join(paths, string(filepath.ListSeparator)))
	}
	return c, nil
}

// Check says why this host could not confine the pack.
func (c *Confined) Check() error {
	trial, err := box.Open(c.Box)
	if err == nil {
		trial.Close()
	}
	return err
}
