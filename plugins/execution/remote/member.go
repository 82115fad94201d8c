package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/tap"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/rpc"
	"github.com/ael-lang/ael/schemas/sdk/channel"
)

// accepted is a caller's answer to the offer that it takes.
const accepted = "yes"

// self is this pack, asking its own core.
var self = run.Credential{Owner: true}

// A worker is this machine's place in a pool. It is the Runner that callers reach.
type worker struct {
	run.Runner
	broker   *broker
	name     string
	room     int
	places   *places
	draining context.Context
}

// work serves a pool until ctx ends, and then until its runs have.
func work(ctx context.Context, host *channel.Host) error {
	b, err := connect(host.Settings["nats"], host.Settings["pool"], host.TLS.Certificates[0], host.ClientCA)
	if err != nil {
		return err
	}
	defer b.Close()
	w := &worker{Runner: host.Runner, broker: b, name: strings.ToLower(rand.Text()), room: host.Room, places: newPlaces(), draining: ctx}
	listener, err := b.listen(w.name)
	if err != nil {
		return err
	}
	server := grpc.NewServer(append(rpc.ServerOptions(),
		grpc.Creds(credentials.NewTLS(host.TLS)), grpc.ConnectionTimeout(connectPatience), grpc.InTapHandle(w.admit))...)
	rpc.Register(server, w)
	go func() { _ = server.Serve(listener) }() // It ends with the drain below.
	if _, err := b.Subscribe(b.subject("find"), func(question *nats.Msg) { go w.answerFind(question) }); err != nil {
		return err
	}
	tickets, err := w.join(ctx)
	if err != nil {
		return err
	}
	host.Ready()

	w.pull(ctx, tickets)
	// Callers can attach again for as long as there is a run here.
	w.places.awaitFewer(context.Background(), 1)
	server.GracefulStop()
	listener.pumps.Wait()
	_ = b.FlushTimeout(brokerPatience) // A caller that misses its answer asks for it later.
	return nil
}

// admit turns a stranger away before its request is read.
func (w *worker) admit(ctx context.Context, _ *tap.Info) (context.Context, error) {
	_, err := w.Identify(ctx, rpc.Presented(ctx))
	return ctx, rpc.Status(err)
}

// joinPatience lets a cluster elect its leader. The core waits 20 seconds for a
// pack, and past that could not say why it is late.
const joinPatience = 18 * time.Second

func (w *worker) join(ctx context.Context) (jetstream.Consumer, error) {
	ctx, stop := context.WithTimeout(ctx, joinPatience)
	defer stop()
	var cause error
	for {
		tickets, err := w.openTickets(ctx)
		if err == nil {
			return tickets, nil
		}
		if cause == nil || ctx.Err() == nil {
			cause = err
		}
		if !pause(ctx, retryPause) {
			return nil, run.Problemf(run.Unavailable, "cannot join the pool %s: %v", w.broker.pool, cause).
				Hintf("the NATS server needs JetStream, and a cluster at least three servers")
		}
	}
}

func (w *worker) openTickets(ctx context.Context) (jetstream.Consumer, error) {
	stream, err := w.broker.openQueue(ctx)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithTimeout(ctx, 3*brokerPatience)
	defer stop()
	return stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: "workers", AckPolicy: jetstream.AckExplicitPolicy, AckWait: 2 * brokerPatience, MaxAckPending: -1, MaxWaiting: 65536,
	})
}

// pull takes no more tickets than there is room for.
func (w *worker) pull(ctx context.Context, tickets jetstream.Consumer) {
	for {
		taken, ok := w.places.awaitFewer(ctx, w.room)
		if !ok {
			return
		}
		if w.fetch(ctx, tickets, w.room-taken) == nil {
			continue
		}
		// The broker may have come back without its streams.
		pause(ctx, retryPause)
		if joined, err := w.join(ctx); err == nil {
			tickets = joined
		} else if ctx.Err() == nil {
			fmt.Fprintln(os.Stderr, "ael:", err)
		}
	}
}

func (w *worker) fetch(ctx context.Context, tickets jetstream.Consumer, count int) error {
	// A pull that was lost with a server is not waited for any longer than this.
	fetching, stop := context.WithTimeout(ctx, 2*brokerPatience)
	defer stop()
	batch, err := tickets.Fetch(count, jetstream.FetchContext(fetching))
	if err != nil {
		return err
	}
	for ticket := range batch.Messages() {
		_ = ticket.Ack() // A ticket that comes again is declined by its caller.
		inbox := string(ticket.Data())
		if id := inbox[strings.LastIndex(inbox, ".")+1:]; isInbox(inbox) && !w.places.has(id) {
			go w.offer(inbox, w.places.reserve(id))
		}
	}
	return batch.Error()
}

func (w *worker) offer(inbox string, release func()) {
	if answer, err := w.broker.Request(inbox, []byte(w.name), brokerPatience); err != nil || string(answer.Data) != accepted {
		release()
	}
}

// answerFind says if this worker has a run, which lets a caller do no more than knock.
func (w *worker) answerFind(question *nats.Msg) {
	if id := string(question.Data); id != "" && !w.places.has(id) {
		// Workers that share records all know the run, and the one that runs it should answer first.
		time.Sleep(retryPause / 2)
		if _, err := w.Get(context.Background(), self, id); err != nil {
			return
		}
	}
	_ = question.Respond([]byte(w.name)) // The caller asks again.
}

// Run keeps a run's place until it ends, even if its caller leaves.
func (w *worker) Run(ctx context.Context, request *run.Request, live run.Live) (*run.Envelope, error) {
	if request.Delegation == nil {
		return nil, run.Problemf("", "a pool takes only delegated runs")
	}
	id := request.Delegation.ID
	release := w.places.arrive(id)
	envelope, err := w.Runner.Run(ctx, request, live)
	if err != nil {
		go func() {
			defer release()
			_, _ = w.Attach(context.Background(), self, id, run.Live{})
		}()
		return nil, err
	}
	release()
	// The core hears of a drain a moment before this pack does.
	if envelope.Outcome == run.Unavailable && !envelope.Started && !pause(w.draining, retryPause) {
		return nil, run.ErrNoRoom
	}
	return envelope, nil
}
