package rpc

import (
	"errors"
	"net"
	"os"
	"syscall"
	"time"
)

// Reading a Unix socket wakes its writer too, to say that there is room, which doubles
// the wake-ups of a message. So the two sides swap the socket for a pipe each way.
type pipes struct{ in, out *os.File }

func (p pipes) Read(data []byte) (int, error)     { return p.in.Read(data) }
func (p pipes) Write(data []byte) (int, error)    { return p.out.Write(data) }
func (p pipes) SetReadDeadline(t time.Time) error { return p.in.SetReadDeadline(t) }
func (p pipes) CloseWrite() error                 { return p.out.Close() }
func (p pipes) Close() error                      { return errors.Join(p.in.Close(), p.out.Close()) }

// dialled makes the pipes, and closes the socket.
func dialled(socket net.Conn) (duplex, error) {
	defer socket.Close()
	var up, down [2]int
	if err := syscall.Pipe2(up[:], syscall.O_CLOEXEC|syscall.O_NONBLOCK); err != nil {
		return nil, err
	}
	defer syscall.Close(up[0])
	if err := syscall.Pipe2(down[:], syscall.O_CLOEXEC|syscall.O_NONBLOCK); err != nil {
		syscall.Close(up[1])
		return nil, err
	}
	defer syscall.Close(down[1])
	ours := pipesOf(down[0], up[1])
	if _, _, err := socket.(*net.UnixConn).WriteMsgUnix([]byte{0}, syscall.UnixRights(up[0], down[1]), nil); err != nil {
		ours.Close()
		return nil, err
	}
	return ours, nil
}

// accepted takes the pipes, and closes the socket.
func accepted(socket net.Conn) (duplex, error) {
	defer socket.Close()
	rights := make([]byte, syscall.CmsgSpace(8))
	_ = socket.SetReadDeadline(time.Now().Add(linePatience)) // If this fails, so does the read.
	_, size, _, _, err := socket.(*net.UnixConn).ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return nil, err
	}
	var ends []int
	if messages, _ := syscall.ParseSocketControlMessage(rights[:size]); len(messages) == 1 {
		ends, _ = syscall.ParseUnixRights(&messages[0])
	}
	if len(ends) == 2 {
		return pipesOf(ends[0], ends[1]), nil
	}
	for _, end := range ends {
		syscall.Close(end)
	}
	return nil, errors.New("it did not send two pipes")
}

func pipesOf(in, out int) pipes {
	return pipes{os.NewFile(uintptr(in), "line"), os.NewFile(uintptr(out), "line")}
}
