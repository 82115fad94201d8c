package main

import (
	"errors"
	"net"
	"sync"
	"time"

	"google.golang.org/grpc"

	"github.com/ael-lang/ael/schemas/sdk/channel"
)

// serve answers on one address until draining has begun and every call is answered.
//
// A gRPC server's largest message is fixed when it is made. So when an edit of
// the project changes limits.input, a new server takes the address over, and
// the old one finishes what it has.
func (s *service) serve(listener channel.Listener) error {
	var servers sync.WaitGroup
	defer servers.Wait()
	connections := make(chan net.Conn)
	servers.Go(func() { s.accept(listener, connections) })
	defer listener.Close()

	var current *grpc.Server
	retire := func() {
		if current != nil {
			servers.Go(current.GracefulStop)
		}
	}
	defer retire()
	largest := 0
	err := s.runner.Watch(s.draining, self, func() {
		s.methods.forget()
		who, err := s.runner.Identify(s.draining, self)
		if err != nil || largestMessage(who.MaxInput) == largest {
			return
		}
		retire()
		largest = largestMessage(who.MaxInput)
		server, turn := s.newServer(listener, largest), &turn{address: listener.Addr(), connections: connections, over: make(chan struct{})}
		current = server
		servers.Go(func() { _ = server.Serve(turn) }) // It ends only by being retired.
	})
	if s.draining.Err() != nil {
		return nil
	}
	return err
}

func (s *service) accept(listener net.Listener, connections chan<- net.Conn) {
	for {
		connection, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			// Such as no descriptor left, which passes.
			time.Sleep(50 * time.Millisecond)
			continue
		}
		select {
		case connections <- connection:
		case <-s.draining.Done():
			connection.Close()
		}
	}
}

// A turn is one server's use of an address. Closing it leaves the address bound.
type turn struct {
	address     net.Addr
	connections <-chan net.Conn
	over        chan struct{}
	once        sync.Once
}

func (t *turn) Accept() (net.Conn, error) {
	select {
	case connection := <-t.connections:
		return connection, nil
	case <-t.over:
		return nil, net.ErrClosed
	}
}

func (t *turn) Close() error {
	t.once.Do(func() { close(t.over) })
	return nil
}

func (t *turn) Addr() net.Addr { return t.address }
