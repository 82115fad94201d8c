package messages

import (
	"sync"

	"github.com/ael-lang/ael/schemas/run"
)

// A caller's unanswered requests may hold MostHeld bytes, or fewestHeld of the largest if that is more.
const (
	MostHeld   = 256 << 20
	fewestHeld = 4
)

// A Room bounds the memory that each caller's requests take, on however many connections. The zero value is ready.
type Room struct {
	mutex sync.Mutex
	held  map[string]int64
}

// A Share is what one request holds of a room.
type Share struct {
	Room   *Room
	caller string
	size   int64
}

// Grow raises the share to size bytes, or returns a [Refusal].
func (s *Share) Grow(caller *run.Identity, size int64) error {
	if size <= s.size || s.Room == nil {
		return nil
	}
	most := max(MostHeld, fewestHeld*(int64(caller.MaxInput)+Small))
	s.Room.mutex.Lock()
	defer s.Room.mutex.Unlock()
	if s.Room.held[caller.Name]+size-s.size > most {
		return Refusef(NoRoom, "there is no room: your unanswered requests may hold %s in all", run.Size(most)).
			WithHint("nothing ran; send fewer large requests at once")
	}
	if s.Room.held == nil {
		s.Room.held = map[string]int64{}
	}
	s.Room.held[caller.Name] += size - s.size
	s.caller, s.size = caller.Name, size
	return nil
}

// Release gives the share back.
func (s *Share) Release() {
	if s.size == 0 {
		return
	}
	s.Room.mutex.Lock()
	defer s.Room.mutex.Unlock()
	if s.Room.held[s.caller] -= s.size; s.Room.held[s.caller] == 0 {
		delete(s.Room.held, s.caller)
	}
	s.size = 0
}
