package wire

import (
	"encoding/binary"
	"errors"
	"io"

	"golang.org/x/sys/unix"
)

// A Conn is one end of a blocking Unix stream socket.
type Conn int

const (
	headerSize     = 5 // the body's length, then the kind
	maxDescriptors = 8
)

// Send writes a message, and lends the peer these descriptors.
func (c Conn) Send(m Message, descriptors ...int) error {
	out := coder{data: make([]byte, headerSize, 512)}
	m.code(&out)
	binary.LittleEndian.PutUint32(out.data, uint32(len(out.data)-headerSize))
	out.data[4] = m.kind()
	var rights []byte
	if len(descriptors) > 0 {
		rights = unix.UnixRights(descriptors...)
	}
	for rest := out.data; len(rest) > 0; {
		n, err := unix.SendmsgN(int(c), rest, rights, nil, unix.MSG_NOSIGNAL)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return err
		}
		rest, rights = rest[n:], nil
	}
	return nil
}

// Receive waits for a message. The caller closes the descriptors.
func (c Conn) Receive() (Message, []int, error) {
	var header [headerSize]byte
	descriptors, err := c.fill(header[:], make([]byte, unix.CmsgSpace(4*maxDescriptors)))
	if err != nil {
		return nil, nil, err
	}
	body := make([]byte, binary.LittleEndian.Uint32(header[:]))
	if _, err := c.fill(body, nil); err != nil {
		CloseAll(descriptors)
		return nil, nil, err
	}
	return decode(header[4], body), descriptors, nil
}

func (c Conn) fill(data, control []byte) (descriptors []int, _ error) {
	for len(data) > 0 {
		n, controlSize, _, _, err := unix.Recvmsg(int(c), data, control, unix.MSG_CMSG_CLOEXEC)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return nil, err
		case n == 0:
			return nil, io.EOF
		}
		if messages, _ := unix.ParseSocketControlMessage(control[:controlSize]); len(messages) > 0 {
			descriptors, _ = unix.ParseUnixRights(&messages[0])
		}
		data = data[n:]
	}
	return descriptors, nil
}

// CloseAll closes descriptors.
func CloseAll(descriptors []int) {
	for _, fd := range descriptors {
		unix.Close(fd)
	}
}
