package compile

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/project"
)

const defaultReplyTokens = 4096

func (c *compiler) readModels(section node) {
	c.project.Models = map[string]project.Model{}
	for name, n := range section.fields() {
		c.checkSourceName(name, n)
		replyTokens, _ := n.get("replyTokens").data().Int64()
		model := project.Model{
			Pack: n.get("pack").text(), URL: n.get("url").text(), Name: n.get("model").text(),
			KeySecret: c.readSecretName(n.get("key").get("secret")), ReplyTokens: cmp.Or(replyTokens, defaultReplyTokens), Position: n.position(),
			AnyNetwork: n.get("network").exists(),
		}
		checkModelURL(n.get("url"), model.KeySecret != "")
		c.project.Models[name] = model
	}
}

// checkSourceName wants a name that a .ael file can spell.
func (c *compiler) checkSourceName(name string, n node) {
	if suggestion := project.CallName(name); suggestion != name {
		n.doubt("the name must match [a-z][a-z0-9_]*").hint("name it %s", suggestion)
	}
}

func checkModelURL(n node, keyed bool) {
	parsed, err := url.Parse(n.text())
	switch {
	case !n.isText():
	case err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
		n.doubt("is not an HTTP address").hint(`write it like "http://127.0.0.1:8080/v1"`)
	case parsed.User != nil:
		n.doubt("holds a user or password").hint(`declare a secret, and write key: {secret: "name"}`)
	case keyed && parsed.Scheme == "http" && !isLoopback(parsed.Hostname()):
		n.doubt("the key would cross the network unencrypted").hint("use https, or an address on this machine")
	}
}

func (c *compiler) readServers(section node) {
	c.project.Servers = map[string]*project.Call{}
	for name, n := range section.fields() {
		c.checkSourceName(name, n)
		p := c.conformCall(n)
		for _, field := range []string{"input", "result", "stdin", "decode", "mediaType", "resultFile", "success", "paths", "start", "confirm", "on", "repeatable"} {
			if n.get(field).exists() {
				n.get(field).doubt("a server has no such field, since it is started here and then spoken to").hint("remove it")
			}
		}
		d := &declaration{node: n, call: &project.Call{Name: name, Options: c.readOptions(n, p)}, judged: p.found, routed: map[string]bool{}}
		d.read()
		switch {
		case p.accepts("prompt"):
			n.get("pack").doubt("a server cannot run on a terminal").hint("use execution/process")
		case d.call.Entry != "" && p.accepts("keywords"):
			n.get("entry").doubt("a server is a whole program, not a function").hint("remove it")
		case d.call.Limits.Concurrency > 0:
			n.get("limits").get("concurrency").doubt("a server has no limit of this kind").hint("set it in the grants of the node")
		}
		c.project.Servers[name] = d.call
	}
}

func (c *compiler) readModelGrants(grant *project.Grant, n node) {
	for _, model := range n.get("models").items() {
		grant.Models = append(grant.Models, model.text())
		if _, declared := c.project.Models[model.text()]; !declared {
			model.doubt("there is no model named %q", model.text()).hint("%s", project.Suggest(model.text(), slices.Sorted(maps.Keys(c.project.Models))))
		}
	}
	for _, item := range n.get("tools").items() {
		grant.Tools = append(grant.Tools, item.text())
		name, tool, dotted := strings.Cut(item.text(), ".")
		switch isServer := c.project.Servers[name] != nil; {
		case dotted && !isServer:
			item.doubt("there is no server named %q", name).hint("%s", project.Suggest(name, slices.Sorted(maps.Keys(c.project.Servers))))
		case tool != "" || !dotted && c.project.Call(name) != nil:
		case isServer:
			item.doubt("%s is a server, not a tool", name).hint(`write "%s.TOOL", or "%[1]s.*" for all of its tools`, name)
		default:
			item.doubt("there is no call named %q", name).hint("%s", project.Suggest(name, c.project.CallNames()))
		}
	}
}
