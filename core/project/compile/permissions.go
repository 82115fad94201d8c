package compile

import (
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/ael-lang/ael/schemas/run"
)

func readPermissions(n node) run.Permissions {
	permissions := run.Permissions{
		Unconfined: n.text() == "unconfined",
		Read:       readGrants(n.get("read")),
		Write:      readGrants(n.get("write")),
		AnyNetwork: n.get("network").text() == "any",
		Sockets:    readGrants(n.get("sockets")),
		Devices:    readGrants(n.get("devices")),
		NoSpawn:    n.get("spawn").is(false),
	}
	for _, destination := range n.get("network").items() {
		permissions.Network = append(permissions.Network, readDestination(destination))
	}
	return permissions
}

func readGrants(n node) []string {
	for _, grant := range n.items() {
		if strings.Contains(grant.text(), "*") {
			grant.doubt("%q is a pattern, and a grant takes none", grant.text()).hint("name the folder, or each file")
		}
	}
	if !n.sound() {
		return nil
	}
	return n.files()
}

var hostName = regexp.MustCompile(`^(\*\.)?[a-z0-9_]([a-z0-9_-]*[a-z0-9])?(\.[a-z0-9_]([a-z0-9_-]*[a-z0-9])?)*$`)

// readDestination gives "host:port" in one spelling.
func readDestination(n node) string {
	host, portText, err := net.SplitHostPort(strings.ToLower(n.text()))
	port, _ := strconv.ParseUint(portText, 10, 64)
	address, notAddress := netip.ParseAddr(host)
	if notAddress == nil {
		host = address.String()
	}
	host = strings.TrimSuffix(host, ".")
	const hint = `write it like "db.example:5432", "*.example.com:443" or "[::1]:8080"; network: "any" allows every destination`
	switch {
	case err != nil || strings.Contains(n.text(), "/"):
		n.doubt("%q is not a host and a port", n.text()).hint(hint)
	case port < 1 || port > 65535:
		n.doubt("%q is not a port from 1 to 65535", portText).hint(hint)
	case notAddress != nil && (!hostName.MatchString(host) || strings.Trim(host, "*.0123456789") == ""):
		n.doubt("%q is not a host's name or address", host).hint(hint)
	}
	return net.JoinHostPort(host, strconv.FormatUint(port, 10))
}
