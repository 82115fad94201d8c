//go:build linux && (amd64 || arm64)

package inside

import (
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box/wire"
)

// maxNames is how many names one run can look up under its wildcards.
const maxNames = 60000

// alias is the loopback address of the name with that index.
func alias(index int) netip.Addr {
	return netip.AddrFrom4([4]byte{127, 77, byte((index + 2) >> 8), byte(index + 2)})
}

// answerQuery answers one DNS query from the grants alone. None leaves the box.
func (n *network) answerQuery() (received bool) {
	var buffer [1500]byte
	size, from, err := unix.Recvfrom(n.sockets[0], buffer[:], 0)
	if err != nil {
		return false
	}
	var query dnsmessage.Message
	if query.Unpack(buffer[:size]) != nil || len(query.Questions) != 1 {
		return true
	}
	asked := query.Questions[0]
	reply := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: query.ID, Response: true, Authoritative: true, RecursionAvailable: true},
		Questions: query.Questions,
	}
	address, granted := n.addressOf(strings.ToLower(strings.TrimSuffix(asked.Name.String(), ".")))
	if !granted {
		reply.RCode = dnsmessage.RCodeNameError
	} else if asked.Type == dnsmessage.TypeA {
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: asked.Name, Class: dnsmessage.ClassINET},
			Body:   &dnsmessage.AResource{A: address.As4()},
		}}
	}
	if packed, err := reply.Pack(); err == nil {
		_ = unix.Sendto(n.sockets[0], packed, 0, from)
	}
	return true
}

func (n *network) addressOf(name string) (address netip.Addr, granted bool) {
	if index := slices.Index(n.names, name); index >= 0 {
		return alias(index), true
	}
	onSomePort := func(grant wire.Destination) bool {
		return wire.Destination{Host: name, Port: grant.Port}.IsGrantedBy(grant)
	}
	if !slices.ContainsFunc(n.granted, onSomePort) || len(n.names) == maxNames {
		if !strings.HasSuffix(name, ".arpa") {
			n.refuse(wire.Destination{Host: name})
		}
		return address, false
	}
	n.names = append(n.names, name)
	return alias(len(n.names) - 1), true
}
