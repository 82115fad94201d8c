package wire

import (
	"strconv"
	"strings"
)

// A Destination is a host, in lower case, and a port. In a grant the host may start with "*.".
type Destination struct {
	Host string
	Port int
}

// String is "host:port", or the host alone when the port is not known.
func (d Destination) String() string {
	switch {
	case d.Port == 0:
		return d.Host
	case strings.Contains(d.Host, ":"):
		return "[" + d.Host + "]:" + strconv.Itoa(d.Port)
	}
	return d.Host + ":" + strconv.Itoa(d.Port)
}

// IsLocalhost reports whether the host is a name that always means this machine.
func (d Destination) IsLocalhost() bool {
	return d.Host == "localhost" || strings.HasSuffix(d.Host, ".localhost")
}

// IsGrantedBy reports whether a grant covers the destination.
func (d Destination) IsGrantedBy(grant Destination) bool {
	// Programs resolve localhost by themselves, so only the address is seen.
	if grant.IsLocalhost() && (d.Host == "127.0.0.1" || d.Host == "::1") {
		return d.Port == grant.Port
	}
	suffix, isWildcard := strings.CutPrefix(grant.Host, "*")
	isAddress := strings.Contains(d.Host, ":") || strings.Trim(d.Host, "0123456789.") == ""
	return d.Port == grant.Port && (d.Host == grant.Host || isWildcard && !isAddress && strings.HasSuffix(d.Host, suffix))
}
