package embedding

import (
	"cmp"
	"fmt"
	"log/slog"

	"github.com/suri/suri/event"
	"github.com/suri/suri/kernels/pooling"
)

// A reading has the counts of what was not finite, once its events have completed.
type reading struct {
	events []event.Event
	steps  pooling.NonFiniteCount
	shards []pooling.NonFiniteCount
}

// readMeters starts a reading of the steps so far, off the caller's path. It logs what it finds.
func (t *Tables) readMeters() *reading {
	r := &reading{shards: make([]pooling.NonFiniteCount, len(t.shards))}
	for i, sh := range t.shards {
		sh.spoiled.Read(sh.memory.Stream(), &r.shards[i])
		r.events = append(r.events, sh.memory.Stream().Record())
	}
	if t.screen != nil {
		r.events = append(r.events, t.screen.Read(t.stepped.event, &r.steps))
	}
	return r
}

// rows returns the total over the shards.
func (r *reading) rows() (total pooling.NonFiniteCount) {
	for _, n := range r.shards {
		total.Count += n.Count
		total.FirstStep = min(cmp.Or(total.FirstStep, n.FirstStep), cmp.Or(n.FirstStep, total.FirstStep))
	}
	return total
}

// checkRows returns an error if any row has overflowed.
func (r *reading) checkRows() error {
	if rows := r.rows(); rows.Count > 0 {
		return fmt.Errorf("embedding: %w: step %d made a row NaN or infinite, although its gradient was finite; reopen the last commit",
			ErrNonFinite, rows.FirstStep)
	}
	return nil
}

func (t *Tables) warnOfSpoiledRows(step int64) {
	t.warnedOfRows.Do(func() {
		slog.Warn("embedding: an update left a NaN or an infinity in a row; later ones are only counted", "step", step)
	})
}

func (t *Tables) warnOfSkippedSteps(step int64) {
	t.warnedOfSteps.Do(func() {
		slog.Warn("embedding: a step changed no row, as its gradient was NaN or infinite; later ones are only counted", "step", step)
	})
}
