package rpc

import (
	"bufio"
	"context"
	"crypto/subtle"
	"errors"
	"io"
	"net"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/linepb"
)

// A Line joins a core to its pack, and so is one end of a line (see line.proto).
//
// It has one run at a time, so whoever waits for a message reads it, and no goroutine stands between.
type Line struct {
	conn duplex
	in   *bufio.Reader
	out  *bufio.Writer
}

type duplex interface {
	io.ReadWriteCloser
	SetReadDeadline(time.Time) error
	CloseWrite() error
}

const (
	// linePatience is how long a line may take to greet, or to send its next request.
	linePatience = time.Minute
	// largestOnLine bounds a greeting or a request. What is larger has a call of its own.
	largestOnLine = 1 << 20
	pieceSize     = 32 << 10
)

func newLine(conn duplex) *Line {
	return &Line{conn: conn, in: bufio.NewReader(conn), out: bufio.NewWriter(conn)}
}

// Close hangs up.
func (l *Line) Close() { l.conn.Close() }

// write fails only if the other side cannot have the whole message.
func (l *Line) write(message proto.Message) error {
	if _, err := protodelim.MarshalTo(l.out, message); err != nil {
		return err
	}
	return l.out.Flush()
}

func (l *Line) read(message proto.Message, largest int64) error {
	return protodelim.UnmarshalOptions{MaxSize: largest}.UnmarshalFrom(l.in, message)
}

// A LineSocket is where the other side of a private link takes lines.
type LineSocket struct{ Network, Address, Key string }

// Dial begins a line on a caller's behalf.
func (s LineSocket) Dial(ctx context.Context, caller run.Credential) (*Line, error) {
	socket, err := new(net.Dialer).DialContext(ctx, s.Network, s.Address)
	if err != nil {
		return nil, err
	}
	conn, err := dialled(socket)
	if err != nil {
		return nil, err
	}
	l := newLine(conn)
	greeting := &linepb.Greeting{LinkKey: s.Key, Channel: caller.Channel, Token: []byte(caller.Token), CommonName: []byte(caller.CommonName)}
	if err := l.write(greeting); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// AcceptLines gives each line that knows the key to take, and then closes it. It returns when the listener is closed.
func AcceptLines(listener net.Listener, key string, take func(*Line, run.Credential)) {
	for {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // Such as no descriptor left, which passes.
			time.Sleep(50 * time.Millisecond)
			continue
		}
		go func() {
			conn, err := accepted(socket)
			if err != nil {
				return
			}
			l, greeting := newLine(conn), &linepb.Greeting{}
			defer l.Close()
			if l.await(greeting) == nil && subtle.ConstantTimeCompare([]byte(greeting.GetLinkKey()), []byte(key)) == 1 {
				_ = conn.SetReadDeadline(time.Time{}) // It fails only once the line is closed.
				take(l, run.Credential{Channel: greeting.GetChannel(), Token: string(greeting.GetToken()), CommonName: string(greeting.GetCommonName())})
			}
		}()
	}
}

// await reads what the side that dialled sends next.
func (l *Line) await(message proto.Message) error {
	if err := l.conn.SetReadDeadline(time.Now().Add(linePatience)); err != nil {
		return err
	}
	return l.read(message, largestOnLine)
}

// Pieces are the part of a line that lies between two packs.
type Pieces interface {
	Send(*linepb.Piece) error
	Recv() (*linepb.Piece, error)
}

// SendTo passes on what the core writes, until either side ends.
func (l *Line) SendTo(pieces Pieces) {
	for buffer := make([]byte, pieceSize); ; {
		size, err := l.in.Read(buffer)
		if err != nil || pieces.Send(&linepb.Piece{Data: buffer[:size]}) != nil {
			return
		}
	}
}

// TakeFrom gives the core what comes, until either side ends.
func (l *Line) TakeFrom(pieces Pieces) error {
	for {
		piece, err := pieces.Recv()
		if err == nil {
			_, err = l.conn.Write(piece.GetData())
		}
		if err != nil {
			return err
		}
	}
}

// Finish lets the core answer what it has, after which it closes the line.
func (l *Line) Finish() {
	_ = l.conn.CloseWrite() // It fails only once the line is closed.
}
