package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/grpc"

	"github.com/ael-lang/ael/schemas/run"
)

const (
	// idleTunnel is how long a tunnel is kept for the next run.
	idleTunnel = 30 * time.Second
	// mostUnreached is how many workers may offer and then not be reached, before a run is given up.
	mostUnreached = 3
)

// A pool is a caller's way to the workers that share a queue.
type pool struct {
	*broker
	secure *tls.Config
	// inbox, then a dot and a run's id, is that run's ticket.
	inbox string
	// waiting has a channel for each run that would accept an offer.
	waiting sync.Map

	mutex   sync.Mutex
	members map[string]*member
}

type member struct {
	*peer
	users int
	idle  *time.Timer
}

func newPool(b *broker, secure *tls.Config) (*pool, error) {
	p := &pool{broker: b, secure: secure, inbox: nats.NewInbox(), members: map[string]*member{}}
	// A member has no host name to check. Any holder of a server's certificate from the authority is one.
	secure.InsecureSkipVerify = true
	secure.VerifyConnection = func(state tls.ConnectionState) error {
		chain := x509.VerifyOptions{Roots: secure.RootCAs, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			chain.Intermediates.AddCert(certificate)
		}
		_, err := state.PeerCertificates[0].Verify(chain)
		return err
	}
	_, err := b.Subscribe(p.inbox+".*", p.answerOffer)
	return p, err
}

func (p *pool) answerOffer(offer *nats.Msg) {
	var answer []byte
	if accept, waits := p.waiting.LoadAndDelete(strings.TrimPrefix(offer.Subject, p.inbox+".")); waits {
		accept.(chan string) <- string(offer.Data)
		answer = []byte(accepted)
	}
	_ = offer.Respond(answer) // A worker that hears nothing frees its place.
}

func (p *pool) choose(ctx context.Context, id string) (run.Runner, func(), time.Duration, error) {
	began := time.Now()
	for tries := 1; ; tries++ {
		name, err := p.awaitOffer(ctx, id)
		queued := time.Since(began)
		if err != nil {
			return nil, nil, queued, err
		}
		worker, done, err := p.reach(ctx, name)
		if err == nil || tries == mostUnreached || ctx.Err() != nil || run.AsProblem(err, "").Outcome == run.Denied {
			return worker, done, queued, err
		}
	}
}

// awaitOffer keeps a ticket in the queue until a worker answers it.
func (p *pool) awaitOffer(ctx context.Context, id string) (worker string, err error) {
	accept := make(chan string, 1)
	p.waiting.Store(id, accept)
	defer p.waiting.Delete(id)
	ticket, place, healthy := []byte(p.inbox+"."+id), uint64(0), time.Now()
	for {
		wait := brokerPatience
		if place, err = p.keepQueued(ctx, ticket, place); err == nil {
			healthy = time.Now()
		} else if wait = retryPause; time.Since(healthy) > connectPatience {
			return "", p.cannotQueue(err)
		}
		select {
		case worker = <-accept:
			return worker, nil
		case <-time.After(wait):
		case <-ctx.Done():
			return "", p.whyNoOffer(ctx)
		}
	}
}

// keepQueued returns the ticket's place in the queue, after putting it there again if it has gone.
func (p *pool) keepQueued(ctx context.Context, ticket []byte, place uint64) (uint64, error) {
	ctx, stop := context.WithTimeout(ctx, brokerPatience)
	defer stop()
	if place != 0 {
		stream, err := p.openQueue(ctx)
		if err != nil {
			return place, err
		}
		if queued, err := stream.GetMsg(ctx, place); err == nil && string(queued.Data) == string(ticket) {
			return place, nil
		}
	}
	stored, err := p.queue.Publish(ctx, p.subject("queue"), ticket, jetstream.WithRetryAttempts(0))
	if errors.Is(err, jetstream.ErrNoStreamResponse) {
		if _, openErr := p.openQueue(ctx); openErr != nil {
			err = openErr
		}
	}
	if err != nil {
		return 0, err
	}
	return stored.Sequence, nil
}

func (p *pool) cannotQueue(err error) error {
	return run.Problemf(run.Unavailable, "cannot queue for the pool %s: %v", p.pool, err).Hintf("check that its NATS server runs, with JetStream")
}

func (p *pool) whyNoOffer(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	// The answer must be back well within the run's grace period.
	asking, stop := context.WithTimeout(context.WithoutCancel(ctx), brokerPatience/4)
	defer stop()
	if _, err := p.whoHas(asking, ""); errors.Is(err, nats.ErrNoResponders) || !p.IsConnected() {
		return p.nobodyAnswers()
	}
	return run.Problemf(run.Deadline, "its deadline passed in the queue of the pool %s, so it never started", p.pool).
		Hintf("add workers to the pool, or raise limits.deadline")
}

func (p *pool) nobodyAnswers() error {
	return run.Problemf(run.Unavailable, "no worker of the pool %s answers", p.pool).Hintf("start one with ael worker --nats URL --pool %s", p.pool)
}

func (p *pool) whoHas(ctx context.Context, id string) (worker string, err error) {
	ctx, stop := context.WithTimeout(ctx, 2*brokerPatience)
	defer stop()
	reply, err := p.RequestWithContext(ctx, p.subject("find"), []byte(id))
	if err != nil {
		return "", err
	}
	return string(reply.Data), nil
}

func (p *pool) find(ctx context.Context, id string) (run.Runner, func(), error) {
	name, err := p.whoHas(ctx, id)
	switch {
	case err == nil:
		return p.reach(ctx, name)
	case id == "" || errors.Is(err, nats.ErrNoResponders):
		return nil, nil, p.nobodyAnswers()
	}
	return nil, nil, run.Problemf(run.Unavailable, "no worker of the pool %s says that it has the run", p.pool)
}

func (p *pool) reach(ctx context.Context, name string) (run.Runner, func(), error) {
	m, err := p.hold(name)
	if err != nil {
		return nil, nil, err
	}
	done := func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		m.users--
		m.idle.Reset(idleTunnel)
	}
	if err := m.reach(ctx); err != nil {
		done()
		return nil, nil, err
	}
	return m, done, nil
}

func (p *pool) hold(name string) (*member, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	m := p.members[name]
	if m == nil {
		to, err := newPeer(name, p.secure, grpc.WithContextDialer(p.dial))
		if err != nil {
			return nil, err
		}
		m = &member{peer: to}
		m.idle = time.AfterFunc(idleTunnel, func() { p.dropIfIdle(name, m) })
		p.members[name] = m
	}
	m.users++
	return m, nil
}

func (p *pool) dropIfIdle(name string, m *member) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if m.users == 0 && p.members[name] == m {
		delete(p.members, name)
		m.conn.Close()
	}
}
