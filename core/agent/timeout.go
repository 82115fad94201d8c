package agent

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// withTimeout is [context.WithTimeout], but starts no timer until something waits for the
// context's end. Most values are handled sooner, and in less time than a timer costs.
func withTimeout(parent context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	c := &lazyTimeout{parent: parent, deadline: time.Now().Add(timeout)}
	return c, c.cancel
}

type lazyTimeout struct {
	parent   context.Context
	deadline time.Time

	// timed and stop are set before started is.
	starting           sync.Mutex
	started, cancelled atomic.Bool
	timed              context.Context
	stop               context.CancelFunc
}

func (c *lazyTimeout) start() context.Context {
	c.starting.Lock()
	defer c.starting.Unlock()
	if c.timed == nil {
		if c.timed, c.stop = context.WithDeadline(c.parent, c.deadline); c.cancelled.Load() {
			c.stop()
		}
		c.started.Store(true)
	}
	return c.timed
}

func (c *lazyTimeout) cancel() {
	c.starting.Lock()
	defer c.starting.Unlock()
	if c.cancelled.Store(true); c.stop != nil {
		c.stop()
	}
}

func (c *lazyTimeout) Deadline() (time.Time, bool) {
	if outer, has := c.parent.Deadline(); has && outer.Before(c.deadline) {
		return outer, true
	}
	return c.deadline, true
}

func (c *lazyTimeout) Done() <-chan struct{} { return c.start().Done() }

func (c *lazyTimeout) Err() error {
	if c.started.Load() {
		return c.timed.Err()
	}
	if !c.cancelled.Load() && c.parent.Err() == nil && time.Until(c.deadline) > 0 {
		return nil
	}
	return c.start().Err()
}

func (c *lazyTimeout) Value(key any) any {
	if c.started.Load() {
		return c.timed.Value(key)
	}
	return c.parent.Value(key)
}
