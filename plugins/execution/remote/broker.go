package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ael-lang/ael/schemas/run"
)

// A pool works like this. A caller puts a ticket, which holds only an address
// to answer at, in a JetStream queue. A worker with room pulls it and offers
// itself. The caller accepts one offer, and talks to that worker as to a single
// one, over mutual TLS in a tunnel through the broker.
//
// So the broker sees no input, and may lose or repeat any ticket: only the
// caller starts a run, and it does so once.

const (
	// brokerPatience bounds one question to the broker, or through it.
	brokerPatience = time.Second
	// retryPause is between two tries after a fault.
	retryPause = 100 * time.Millisecond
)

// A broker is one pool's part of a NATS server or cluster.
type broker struct {
	*nats.Conn
	queue jetstream.JetStream
	pool  string
}

func (b *broker) subject(name string) string { return "ael." + b.pool + "." + name }
func (b *broker) stream() string             { return "ael-" + b.pool }

// connect shows the broker the same certificate as it does its peers. The
// broker's own may be from that authority, or from one that the system trusts.
func connect(servers, pool string, pair tls.Certificate, authority []byte) (*broker, error) {
	if !regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`).MatchString(pool) {
		return nil, run.Problemf(run.Unavailable, "%q cannot name a pool", pool).Hintf("use letters, digits, - and _")
	}
	secure, err := wantsTLS(servers)
	if err != nil {
		return nil, err
	}
	options := []nats.Option{
		nats.Name("ael"), nats.Timeout(connectPatience), nats.PingInterval(5 * time.Second), nats.IgnoreAuthErrorAbort(),
		nats.MaxReconnects(-1), nats.ReconnectWait(retryPause), nats.ReconnectJitter(retryPause, retryPause),
		// What cannot be sent now must not arrive long after its sender has given up.
		nats.ReconnectBufSize(-1),
	}
	if secure {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		roots.AppendCertsFromPEM(authority)
		options = append(options, nats.Secure(&tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: roots, MinVersion: tls.VersionTLS12}))
	}
	conn, err := nats.Connect(servers, options...)
	if err != nil {
		return nil, run.Problemf(run.Unavailable, "cannot reach the NATS server of the pool %s: %v", pool, err).
			Hintf("check its address, and that it and this side trust each other's certificates")
	}
	queue, err := jetstream.New(conn)
	return &broker{Conn: conn, queue: queue, pool: pool}, err
}

// wantsTLS names no URL in its errors, since one may hold a password.
func wantsTLS(servers string) (secure bool, err error) {
	for each := range strings.SplitSeq(servers, ",") {
		address, err := url.Parse(strings.TrimSpace(each))
		switch {
		case err != nil || address.Scheme != "tls" && address.Scheme != "nats":
			return false, run.Problemf(run.Unavailable, "that is not a NATS server's address").Hintf("write it like tls://nats.example:4222, or several with commas")
		case address.Scheme == "tls":
			secure = true
		case address.Hostname() != "localhost" && !net.ParseIP(address.Hostname()).IsLoopback():
			return false, run.Problemf(run.Unavailable, "nats:// works only on loopback").Hintf("use tls://")
		}
	}
	return secure, nil
}

// openQueue makes the pool's stream if it is not there. One that an operator has tuned is left as it is.
func (b *broker) openQueue(ctx context.Context) (jetstream.Stream, error) {
	ctx, stop := context.WithTimeout(ctx, 3*brokerPatience)
	defer stop()
	stream, err := b.queue.Stream(ctx, b.stream())
	if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return stream, err
	}
	config := jetstream.StreamConfig{
		Name: b.stream(), Subjects: []string{b.subject("queue")}, Retention: jetstream.WorkQueuePolicy,
		MaxAge: time.Hour, MaxMsgs: 1_000_000, MaxMsgSize: 1024, Discard: jetstream.DiscardNew, Replicas: 3,
	}
	stream, err = b.queue.CreateStream(ctx, config)
	// Only this refusal tells a lone server, since a leaf node has a cluster's name too.
	const notClustered = 10074
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode == notClustered {
		config.Replicas = 1
		return b.queue.CreateStream(ctx, config)
	}
	return stream, err
}

// isInbox keeps a peer from having this side publish to just any subject.
func isInbox(subject string) bool { return strings.HasPrefix(subject, nats.InboxPrefix) }

func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
