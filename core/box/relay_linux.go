//go:build linux && (amd64 || arm64)

package box

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/ael-lang/ael/core/box/wire"
	"github.com/ael-lang/ael/schemas/run"
)

const (
	// maxRelays bounds the connections of one run, whose descriptors are ael's.
	maxRelays = 1024
	// lastWords is how long what a program sent before it ended may take to leave.
	lastWords = 2 * time.Second
)

func destinations(granted []string) ([]wire.Destination, error) {
	var all []wire.Destination
	for _, text := range granted {
		host, port, _ := net.SplitHostPort(text)
		number, err := strconv.Atoi(port)
		if err != nil || host == "" {
			return nil, run.Problemf(run.Unavailable, "%q is not host:port", text)
		}
		if address, err := netip.ParseAddr(host); err == nil {
			host = address.Unmap().String()
		}
		all = append(all, wire.Destination{Host: strings.TrimSuffix(strings.ToLower(host), "."), Port: number})
	}
	return all, nil
}

// relays join the connections that a program made in its box to their real destinations.
type relays struct {
	ctx     context.Context
	cancel  context.CancelFunc
	room    chan struct{}
	sending sync.WaitGroup
}

func (r *relays) start(descriptors []int, to wire.Destination, unreached func(error)) {
	if len(descriptors) != 1 {
		return
	}
	if r.ctx == nil {
		r.ctx, r.cancel = context.WithCancel(context.Background())
		r.room = make(chan struct{}, maxRelays)
	}
	file := os.NewFile(uintptr(descriptors[0]), to.String())
	defer file.Close()
	connection, err := net.FileConn(file)
	if err != nil {
		return
	}
	inner := connection.(*net.TCPConn)
	select {
	case r.room <- struct{}{}:
		r.sending.Add(1)
		go r.relay(inner, to, unreached)
	default:
		reset(inner)
	}
}

func (r *relays) relay(inner *net.TCPConn, to wire.Destination, unreached func(error)) {
	defer func() { <-r.room }()
	outer, err := dial(r.ctx, to)
	if err != nil {
		if unreached != nil {
			unreached(err)
		}
		reset(inner)
		r.sending.Done()
		return
	}
	closeBoth := func() { _ = errors.Join(inner.Close(), outer.Close()) }
	defer closeBoth()
	defer context.AfterFunc(r.ctx, closeBoth)()
	received := make(chan struct{})
	go func() {
		defer close(received)
		// A broken connection must not look like one that ended well.
		if _, err := io.Copy(inner, outer); errors.Is(err, syscall.ECONNRESET) {
			reset(inner)
		}
		_ = inner.CloseWrite()
	}()
	if _, err := io.Copy(outer, inner); errors.Is(err, syscall.ECONNRESET) {
		_ = outer.SetLinger(0)
		_ = outer.CloseRead()
	} else {
		_ = outer.CloseWrite()
	}
	r.sending.Done()
	<-received
}

func reset(connection *net.TCPConn) { _ = errors.Join(connection.SetLinger(0), connection.Close()) }

func dial(ctx context.Context, to wire.Destination) (*net.TCPConn, error) {
	var dialer net.Dialer
	if _, err := netip.ParseAddr(to.Host); to.IsLocalhost() {
		to.Host = "localhost"
	} else if err != nil {
		dialer.Control = refuseLinkLocal
	}
	connection, err := dialer.DialContext(ctx, "tcp", to.String())
	if err != nil {
		return nil, err
	}
	return connection.(*net.TCPConn), nil
}

// refuseLinkLocal keeps whoever owns a granted name from pointing it at a cloud's own services.
func refuseLinkLocal(_, address string, _ syscall.RawConn) error {
	if to, err := netip.ParseAddrPort(address); err != nil || to.Addr().Unmap().IsLinkLocalUnicast() {
		return errors.New("a name may not lead to a link-local address")
	}
	return nil
}

// flush waits for what the program sent just before it ended.
func (r *relays) flush(ctx context.Context) {
	if r.ctx == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, lastWords)
	defer cancel()
	defer context.AfterFunc(ctx, r.cancel)()
	r.sending.Wait()
}

func (r *relays) close() {
	if r.ctx != nil {
		r.cancel()
	}
}
