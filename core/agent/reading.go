package agent

import "time"

// Waking another goroutine costs more than most values do, so a link has no goroutine
// that only reads. Whoever waits for an answer takes the turn to read, and whoever has
// read a lone request handles it. If the turn then lies free for long, a standby takes it.
const standbyAfter = time.Millisecond

// readOne is called with the turn, and gives it up. It returns the work that the frame asks for, if any.
func (l *Link) readOne() (f *frame, work func(), alone bool) {
	f, err := l.read()
	if err != nil {
		l.hangUp()
		close(l.gone)
		return nil, nil, false
	}
	work, alone = l.dispatch(f)
	l.giveUpTurn()
	return f, work, alone
}

func (l *Link) giveUpTurn() {
	l.turn <- struct{}{}
	if !l.standing.Swap(true) {
		time.AfterFunc(standbyAfter, func() {
			l.standing.Store(false)
			l.attend()
		})
	}
}

// attend reads while nobody else does, until it has woken an asker, who will read for itself next time.
func (l *Link) attend() {
	for {
		select {
		case <-l.turn:
		default:
			return
		}
		switch f, work, alone := l.readOne(); {
		case f == nil || f.Envelope != nil:
			return
		case alone:
			work()
		case work != nil:
			go work()
		}
	}
}

// next waits for a question's next frame, and gives nil if none will come.
func (l *Link) next(q *question) *frame {
	for len(q.frames) == 0 {
		select {
		case f := <-q.frames:
			return f
		case <-l.gone:
			if len(q.frames) == 0 {
				return nil
			}
		case <-l.turn:
			if len(q.frames) > 0 { // It came as the turn did.
				l.giveUpTurn()
			} else if _, work, _ := l.readOne(); work != nil {
				go work()
			}
		}
	}
	return <-q.frames
}
