//go:build linux && (amd64 || arm64)

package box

import "sync/atomic"

// ahead delivers the helper that [StartAhead] started, or nil if it could not.
var ahead atomic.Pointer[chan *helper]

// StartAhead starts the helper of a box with default confinement, so that a
// command can go on to find out the policy meanwhile. If no such box is opened,
// the helper ends with this process.
func StartAhead() {
	started := make(chan *helper, 1)
	ahead.Store(&started)
	go func() {
		h, _ := startHelper(true, true, false) // Whoever needs it tries again, and gets the error.
		started <- h
	}()
}

func takeHelper(namespaces, confined, ownUser bool) (*helper, error) {
	if namespaces && confined && !ownUser {
		if started := ahead.Swap(nil); started != nil {
			if h := <-*started; h != nil {
				return h, nil
			}
		}
	}
	return startHelper(namespaces, confined, ownUser)
}
