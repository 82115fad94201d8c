package main

import (
	"context"
	"encoding/binary"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
)

// A tunnel's messages are a number and then bytes. NATS may drop messages, so a
// gap in the numbers or a silence breaks the tunnel, as a lost link would.
const (
	numberSize = 8
	// lastNumber says that the tunnel is closed.
	lastNumber = 0
	beatEvery  = time.Second
	// mostSilence is in beats.
	mostSilence = 5
	// largestPiece holds one TLS record.
	largestPiece = 17 << 10
)

// A tunnel is one end of a byte stream through the broker.
type tunnel struct {
	broker *broker
	// near is for its user, and far is pumped to and from the broker.
	near, far net.Conn
	inbox     *nats.Subscription
	received  uint64
	silence   atomic.Int32
}

func (b *broker) newTunnel() (t *tunnel, err error) {
	t = &tunnel{broker: b}
	t.near, t.far = net.Pipe()
	t.inbox, err = b.Subscribe(nats.NewInbox(), t.receive)
	return t, err
}

func (t *tunnel) receive(message *nats.Msg) {
	t.silence.Store(0)
	if t.received++; len(message.Data) < numberSize || binary.BigEndian.Uint64(message.Data) != t.received {
		t.far.Close()
	} else if piece := message.Data[numberSize:]; len(piece) > 0 {
		_, _ = t.far.Write(piece) // It fails only once the tunnel is closed.
	}
}

func (t *tunnel) close() {
	t.far.Close()
	_ = t.inbox.Unsubscribe()
}

// pump sends to the other end's inbox until the tunnel breaks or is closed.
func (t *tunnel) pump(to string) {
	defer t.close()
	defer func() { _ = t.broker.Publish(to, binary.BigEndian.AppendUint64(nil, lastNumber)) }()
	message := make([]byte, min(numberSize+largestPiece, max(t.broker.MaxPayload(), 2*numberSize)))
	_ = t.far.SetReadDeadline(time.Now().Add(beatEvery))
	for number := uint64(1); ; number++ {
		size, err := t.far.Read(message[numberSize:])
		if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() && t.silence.Add(1) <= mostSilence {
			err = t.far.SetReadDeadline(time.Now().Add(beatEvery))
		}
		binary.BigEndian.PutUint64(message, number)
		// If the other end is gone, the broker replies with an empty message, which breaks the tunnel at once.
		if err != nil || t.broker.PublishRequest(to, t.inbox.Subject, message[:numberSize+size]) != nil {
			return
		}
	}
}

func (b *broker) dial(ctx context.Context, worker string) (net.Conn, error) {
	t, err := b.newTunnel()
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithTimeout(ctx, 3*brokerPatience)
	defer stop()
	reply, err := b.RequestWithContext(ctx, b.subject("worker."+worker), []byte(t.inbox.Subject))
	if err == nil && !isInbox(string(reply.Data)) {
		err = errors.New("the answer was not a worker's")
	}
	if err != nil {
		t.close()
		return nil, err
	}
	go t.pump(string(reply.Data))
	return t.near, nil
}

// A tunnelListener takes the tunnels that are dialled to one worker.
type tunnelListener struct {
	dials  *nats.Subscription
	broker *broker
	closed context.Context
	close  context.CancelFunc
	pumps  sync.WaitGroup
}

func (b *broker) listen(worker string) (l *tunnelListener, err error) {
	l = &tunnelListener{broker: b}
	l.closed, l.close = context.WithCancel(context.Background())
	l.dials, err = b.SubscribeSync(b.subject("worker." + worker))
	return l, err
}

func (l *tunnelListener) Accept() (net.Conn, error) {
	for {
		dial, err := l.dials.NextMsgWithContext(l.closed)
		if errors.Is(err, nats.ErrSlowConsumer) || err == nil && !isInbox(string(dial.Data)) {
			continue
		}
		if err != nil {
			return nil, err
		}
		t, err := l.broker.newTunnel()
		if err != nil {
			return nil, err
		}
		_ = dial.Respond([]byte(t.inbox.Subject)) // If the answer is lost, silence closes the tunnel.
		l.pumps.Go(func() { t.pump(string(dial.Data)) })
		return t.near, nil
	}
}

func (l *tunnelListener) Close() error {
	l.close()
	return l.dials.Unsubscribe()
}

func (l *tunnelListener) Addr() net.Addr { return &net.UnixAddr{Net: "nats", Name: l.dials.Subject} }
