//go:build unix

package channel

import (
	"net"
	"syscall"
)

// listenPrivately sets the mode as the socket is made: a chmod afterwards would leave a gap.
func listenPrivately(path string) (net.Listener, error) {
	defer syscall.Umask(syscall.Umask(0o177))
	return net.Listen("unix", path)
}
