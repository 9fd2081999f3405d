package embedding

import (
	"context"
	"errors"
	"slices"

	"github.com/suri/suri/embedding/internal/input"
	"github.com/suri/suri/event"
	"github.com/suri/suri/stream"
)

// A history has the step at which each batch began, for those that may yet be refused. The caller
// runs ahead of the checks, so by then it has counted updates that never happen.
type history []beginning

type beginning struct{ batch, step int64 }

// note adds a batch, and drops those that are known to have passed.
func (h *history) note(batch, step int64, c *input.Checker) {
	passed := c.Passed()
	*h = append(slices.DeleteFunc(*h, func(b beginning) bool { return b.batch <= passed }), beginning{batch, step})
}

// Recover makes the tables usable again after a batch has been refused under [Fatal], or a step
// under [FailNonFinite]. They are then as they were before that step, its count included, with
// nothing in flight. Go on with a new stream. If the tables have failed for another reason, Recover
// returns that error; if they have not failed, it does nothing. Tables across ranks cannot recover.
func (t *Tables) Recover(ctx context.Context) error {
	if t.ranks != nil {
		return invalid("Recover does not work across ranks; close the tables and the stores, and open the last commit")
	}
	idle, err := t.enterWhenIdle(ctx)
	if err != nil {
		return err
	}
	defer t.mu.Unlock()
	// A refusal reaches each shard's streams between two batches. Any other error came sooner.
	failed := false
	for _, e := range idle {
		err := e.Err()
		if err != nil && !t.isRefusal(err) {
			return err
		}
		failed = failed || err != nil
	}
	if t.lost != nil || !failed {
		return t.lost
	}
	if step := t.refusedStep(t.stepped.event.Err()); step > 0 {
		t.step = step - 1
	} else {
		passed := t.checker.Passed()
		t.step = t.history[slices.IndexFunc(t.history, func(b beginning) bool { return b.batch > passed })].step
	}
	t.history = nil
	t.stop() // all is done, so this does not wait
	if err := t.restart(); err != nil {
		t.closed = true
		t.release()
		return err
	}
	return nil
}

// enterWhenIdle waits for the work so far, locks the tables, and returns the events of that work. If
// any has failed, no work has been added since.
func (t *Tables) enterWhenIdle(ctx context.Context) ([]event.Event, error) {
	if err := t.enter(); err != nil {
		return nil, err
	}
	for {
		entries, idle := t.entries, append(t.pending(), t.sweeps...)
		for _, sh := range t.shards {
			idle = append(idle, sh.memory.Idle()...)
		}
		t.mu.Unlock()
		for _, e := range idle {
			if err := e.Wait(ctx); err != nil && e.Err() == nil {
				return nil, err
			}
		}
		if err := t.enter(); err != nil {
			return nil, err
		}
		if t.entries == entries+1 || !slices.ContainsFunc(idle, func(e event.Event) bool { return e.Err() != nil }) {
			return idle, nil
		}
	}
}

// isRefusal reports whether err is one that Recover mends.
func (t *Tables) isRefusal(err error) bool { return t.checker.IsRefusal(err) || t.refusedStep(err) > 0 }

// refusedStep returns the step whose gradient err is about, or 0.
func (t *Tables) refusedStep(err error) int64 {
	if t.screen == nil {
		return 0
	}
	return t.screen.Refused(err)
}

func (t *Tables) restart() (err error) {
	t.admin, err = t.a.NewStream(stream.WithName("tables"))
	err = errors.Join(err, t.checker.Start())
	if t.screen != nil {
		err = errors.Join(err, t.screen.Start())
	}
	for _, sh := range t.shards {
		err = errors.Join(err, sh.start(), sh.memory.Start())
	}
	return err
}
