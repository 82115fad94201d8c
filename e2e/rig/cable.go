package rig

import (
	"io"
	"net"
	"sync"
	"testing"
)

// A Cable is a link that a test can cut.
type Cable struct {
	net.Listener
	mutex sync.Mutex
	to    string
	cut   bool
	open  []net.Conn
}

// NewCable listens on loopback, and leads to an address.
func NewCable(t testing.TB, to string) *Cable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	c := &Cable{Listener: listener, to: to}
	t.Cleanup(func() {
		listener.Close()
		c.SetCut(true)
	})
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			c.join(near)
		}
	}()
	return c
}

func (c *Cable) join(near net.Conn) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.cut {
		near.Close()
		return
	}
	far, err := net.Dial("tcp", c.to)
	if err != nil {
		near.Close()
		return
	}
	c.open = append(c.open, near, far)
	for from, to := range map[net.Conn]net.Conn{near: far, far: near} {
		go func() {
			_, _ = io.Copy(to, from)
			to.Close()
		}()
	}
}

// SetCut drops each connection and refuses new ones, or takes them again.
func (c *Cable) SetCut(cut bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.cut = cut; cut {
		for _, conn := range c.open {
			conn.Close()
		}
		c.open = nil
	}
}

// LeadTo changes where new connections go.
func (c *Cable) LeadTo(address string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.to = address
}
