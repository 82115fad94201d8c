package soak

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

const (
	// patience is more than a wait for room and a run, each of the calls' whole deadline.
	patience = 90 * time.Second
	// atOnce keeps a slow machine from being buried.
	atOnce = 24
)

var calls = []string{"cold", "limited", "save", "stall", "warm", "kept", "far", "pooled", "relay", "chain"}

// An order is the input of every call.
type order struct {
	Nonce  string  `json:"nonce"`
	Tenant string  `json:"tenant"`
	Act    string  `json:"act"`
	Pause  float64 `json:"pause"`
	Target string  `json:"target"`
}

// An exchange is one request, and what came of it.
type exchange struct {
	channel, call string
	order
	// leave is "", or how the client gives up after a while: "cancel" or "hang up".
	leave string
	after time.Duration

	began, ended time.Time
	envelope     *run.Envelope
	err          error
	// retried says that the envelope may be of another try than the one that ran.
	retried bool
	// effects counts the times that the program began.
	effects int
	// saved is the file that it was to write.
	saved string
}

// leaving returns a context that ends when the client gives up.
func (x *exchange) leaving(ctx context.Context) (context.Context, context.CancelFunc) {
	if x.leave == "" {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, x.after)
}

func pick[T any](random *rand.Rand, among ...T) T { return among[random.IntN(len(among))] }

func invent(random *rand.Rand) *exchange {
	x := &exchange{channel: pick(random, slices.Sorted(maps.Keys(channels))...), call: pick(random, calls...)}
	x.Tenant, x.Act, x.Pause = pick(random, tenants...), "answer", pick(random, 0, 0, 0, 0.02, 0.1, 0.5)
	if random.IntN(4) == 0 {
		x.Act = pick(random, "fail", "garble", "flood", "litter", "misfit")
	}
	if random.IntN(5) == 0 {
		x.leave, x.after = pick(random, "cancel", "hang up"), time.Duration(random.IntN(60_000))*time.Microsecond
	}
	return x
}

// startLoad sends requests until stop, which waits for their ends.
func (s *site) startLoad(round int) (stop func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	var senders sync.WaitGroup
	senders.Go(func() {
		random, room := rand.New(rand.NewPCG(*seed, uint64(round)+1)), make(chan struct{}, atOnce)
		for ticks := time.Tick(time.Second / time.Duration(*rate)); ctx.Err() == nil; <-ticks {
			x, pries := invent(random), random.IntN(4) == 0
			room <- struct{}{}
			senders.Go(func() {
				if s.send(x); pries {
					s.pry(x)
				}
				<-room
			})
		}
	})
	stop = func() {
		cancel()
		senders.Wait()
	}
	s.t.Cleanup(stop)
	return stop
}

func (s *site) send(x *exchange) {
	channel := channels[x.channel]
	if channel.tenant != "" {
		x.Tenant = channel.tenant
	}
	x.Nonce = fmt.Sprintf("%s-%d", x.Tenant, s.serial.Add(1))
	if x.Target = x.Nonce; x.call == "stall" {
		x.Pause = 3600
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	x.began = time.Now()
	x.envelope, x.err = channel.send(s, ctx, x)
	x.ended = time.Now()
	if x.call == "save" {
		x.saved = s.takeSaved(x)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.exchanges = append(s.exchanges, x)
}

// await waits until a plain request on this route is answered.
func (s *site) await(channel, call string) {
	s.t.Helper()
	var x *exchange
	defer func() {
		if x.outcome() != x.expected() {
			s.t.Logf("%v\n%s", x, s.servers["server"].Log)
		}
	}()
	rig.Eventually(s.t, call+" answers on "+channel, func() bool {
		x = &exchange{channel: channel, call: call, order: order{Tenant: tenants[0], Act: "answer"}}
		s.send(x)
		return x.outcome() == x.expected()
	})
}

func (s *site) awaitChannels() {
	for channel := range channels {
		s.await(channel, "cold")
	}
}

func (s *site) tryEveryRoute() {
	s.awaitChannels()
	for _, call := range calls {
		s.await("http", call)
	}
}
