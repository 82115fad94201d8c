//go:build !linux

package rpc

import "net"

func dialled(socket net.Conn) (duplex, error) { return socket.(duplex), nil }

func accepted(socket net.Conn) (duplex, error) { return socket.(duplex), nil }
