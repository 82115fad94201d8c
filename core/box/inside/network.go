//go:build linux && (amd64 || arm64)

package inside

import (
	"errors"
	"net/netip"
	"slices"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box/wire"
)

// maxRefused bounds what is remembered for hints.
const maxRefused = 16

// A network is the box's own, with nothing in it but loopback. Each granted
// name resolves to an address there, and what connects to one is handed to the
// core, which dials the real destination. So programs need no proxy settings,
// and TLS stays whole.
type network struct {
	granted []wire.Destination
	// settings is the host's /proc/sys, until the network is open.
	settings int
	// sockets are the resolver, and then a listener for each granted port.
	sockets []int
	// names holds, in order, the names that have been given an address in this run.
	names   []string
	refused []string
}

// open moves the calling thread, and so all that it starts, to a new network.
func (n *network) open(granted []wire.Destination) error {
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		return failed("make a network", err)
	}
	n.forgetClosedConnections()
	n.granted = granted
	resolver, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return failed("open a socket", err)
	}
	n.sockets = []int{resolver}
	if err := raiseLoopback(resolver); err != nil {
		return failed("set up loopback", err)
	}
	if err := unix.Bind(resolver, &unix.SockaddrInet4{Port: 53, Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		return failed("start the resolver", err)
	}
	if len(granted) == 0 {
		return nil
	}
	// A lookup with AI_ADDRCONFIG fails on a host whose only address is 127.0.0.1.
	addresses, ports := []netip.Addr{alias(-1)}, map[int]bool{}
	for _, destination := range granted {
		if address, err := netip.ParseAddr(destination.Host); err == nil && !address.IsLoopback() && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
		if !ports[destination.Port] {
			listener, err := listen(destination.Port)
			if err != nil {
				return failed("listen on port "+strconv.Itoa(destination.Port), err)
			}
			n.sockets, ports[destination.Port] = append(n.sockets, listener), true
		}
	}
	for i, address := range addresses {
		if err := addToLoopback(resolver, i, address); err != nil {
			return failed("add the address "+address.String(), err)
		}
	}
	return nil
}

func raiseLoopback(socket int) error {
	request, _ := unix.NewIfreq("lo")
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

func addToLoopback(socket, index int, address netip.Addr) error {
	if address.Is4() {
		request, _ := unix.NewIfreq("lo:" + strconv.Itoa(index))
		if err := errors.Join(request.SetInet4Addr(address.AsSlice()), unix.IoctlIfreq(socket, unix.SIOCSIFADDR, request)); err != nil {
			return err
		}
		return errors.Join(request.SetInet4Addr([]byte{255, 255, 255, 255}), unix.IoctlIfreq(socket, unix.SIOCSIFNETMASK, request))
	}
	socket, err := unix.Socket(unix.AF_INET6, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request := struct { // in6_ifreq
		address                [16]byte
		prefix, interfaceIndex uint32
	}{address.As16(), 128, 1}
	return ioctl(socket, unix.SIOCSIFADDR, unsafe.Pointer(&request))
}

// listen takes the port on every address, of both families where the kernel has both.
func listen(port int) (int, error) {
	const kind = unix.SOCK_STREAM | unix.SOCK_NONBLOCK | unix.SOCK_CLOEXEC
	var address unix.Sockaddr = &unix.SockaddrInet6{Port: port}
	fd, err := unix.Socket(unix.AF_INET6, kind, 0)
	if errors.Is(err, unix.EAFNOSUPPORT) {
		address = &unix.SockaddrInet4{Port: port}
		fd, err = unix.Socket(unix.AF_INET, kind, 0)
	}
	if err != nil {
		return 0, err
	}
	return fd, errors.Join(unix.Bind(fd, address), unix.Listen(fd, unix.SOMAXCONN))
}

// forgetClosedConnections keeps a port from staying busy into the next run, where the host allows.
func (n *network) forgetClosedConnections() {
	if fd, err := unix.Openat(n.settings, "net/ipv4/tcp_max_tw_buckets", unix.O_WRONLY|unix.O_CLOEXEC, 0); err == nil {
		_, _ = unix.Write(fd, []byte("0"))
		unix.Close(fd)
	}
	unix.Close(n.settings)
}

func (n *network) appendWaits(waits []unix.PollFd) []unix.PollFd {
	for _, fd := range n.sockets {
		waits = append(waits, readable(fd))
	}
	return waits
}

func (n *network) serve(waits []unix.PollFd) {
	for i, wait := range waits {
		if wait.Revents != 0 && i == 0 {
			n.answerQuery()
		} else if wait.Revents != 0 {
			n.accept(n.sockets[i])
		}
	}
}

// finish passes on what a program sent just before it ended, and leaves nothing for the next.
func (n *network) finish() (refused []string) {
	for i, fd := range n.sockets {
		for i == 0 && n.answerQuery() || i > 0 && n.accept(fd) {
			continue
		}
	}
	refused, n.refused, n.names = n.refused, nil, nil
	return refused
}

func (n *network) accept(listener int) (accepted bool) {
	connection, _, err := unix.Accept4(listener, unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC)
	if err != nil {
		return false
	}
	defer unix.Close(connection)
	wanted := n.destinationOf(connection)
	if at := slices.IndexFunc(n.granted, wanted.IsGrantedBy); at >= 0 {
		// In here both of localhost's addresses answer, so the program cannot tell which the server listens on.
		if n.granted[at].IsLocalhost() && !slices.Contains(n.granted, wanted) {
			wanted.Host = "localhost"
		}
		_ = core.Send(&wire.Relay{Destination: wanted}, connection) // The run learns at its next wait that the core is gone.
	} else {
		n.refuse(wanted)
		_ = unix.SetsockoptLinger(connection, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1}) // a reset
	}
	return true
}

func (n *network) destinationOf(connection int) (wanted wire.Destination) {
	var address netip.Addr
	switch local, _ := unix.Getsockname(connection); local := local.(type) {
	case *unix.SockaddrInet4:
		address, wanted.Port = netip.AddrFrom4(local.Addr), local.Port
	case *unix.SockaddrInet6:
		address, wanted.Port = netip.AddrFrom16(local.Addr).Unmap(), local.Port
	}
	wanted.Host = address.String()
	for i, name := range n.names {
		if alias(i) == address {
			wanted.Host = name
		}
	}
	return wanted
}

func (n *network) refuse(destination wire.Destination) {
	if text := destination.String(); len(n.refused) < maxRefused && !slices.Contains(n.refused, text) {
		if n.refused = append(n.refused, text); len(n.refused) == 1 {
			_ = core.Send(&wire.Tally{}) // The run learns at its next wait that the core is gone.
		}
	}
}
