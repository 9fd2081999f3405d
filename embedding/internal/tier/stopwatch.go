package tier

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/suri/suri/embedding/internal/backing"
	"github.com/suri/suri/event"
	"github.com/suri/suri/stream"
)

// A Phase is a part of an exchange with L2.
type Phase int

// The phases.
const (
	Lookup Phase = iota
	Copy
	Fill
	Wait
	phases
)

// Times has the time spent in each phase.
type Times [phases]time.Duration

// period is how many exchanges a timed one stands for. It is prime, so as not to fall in step with
// a caller's cycle of batches.
const period = 17

// A stopwatch estimates [Times] from timed events, and never waits for one. It times the first
// exchanges of each cause, and later only a sample.
type stopwatch struct {
	exchanges [backing.Causes]int64 // belongs to whoever enqueues

	mu      sync.Mutex
	pending []lap // in the order of their stream
	total   Times
}

type lap struct {
	start, end event.Event
	phase      Phase
	weight     int64
}

// laps times the phases of one exchange, one after another. With no weight it does nothing.
type laps struct {
	watch *stopwatch
	s     stream.Stream
	last  lap
}

// start begins an exchange on s.
func (w *stopwatch) start(s stream.Stream, cause backing.Cause) laps {
	l := laps{watch: w, s: s}
	switch w.exchanges[cause]++; {
	case w.exchanges[cause] <= period:
		l.last.weight = 1
	case w.exchanges[cause]%period == 0:
		l.last.weight = period
	default:
		return l
	}
	w.times() // lets go of the events that have completed
	l.last.end = s.RecordTimed()
	return l
}

// end puts the work since the last call down to a phase.
func (l *laps) end(phase Phase) {
	if l.last.weight == 0 {
		return
	}
	l.last = lap{l.last.end, l.s.RecordTimed(), phase, l.last.weight}
	l.watch.mu.Lock()
	defer l.watch.mu.Unlock()
	l.watch.pending = append(l.watch.pending, l.last)
}

// times returns the totals of the laps that have completed. One that failed counts for nothing.
func (w *stopwatch) times() Times {
	w.mu.Lock()
	defer w.mu.Unlock()
	done := 0
	for _, l := range w.pending {
		elapsed, err := event.Elapsed(l.start, l.end)
		if errors.Is(err, event.ErrPending) {
			break
		}
		w.total[l.phase] += time.Duration(l.weight * int64(elapsed))
		done++
	}
	w.pending = slices.Delete(w.pending, 0, done)
	return w.total
}
