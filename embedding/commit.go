package embedding

import (
	"bytes"
	"context"
	"fmt"

	"github.com/suri/suri/event"
)

// Commit waits for the steps enqueued so far, and makes their rows, the step count, the settings
// and a small value of the caller's durable, all together or not at all. It writes only the rows
// that have changed. Batches in flight stay so, and are not part of the commit.
// Across ranks it is atomic over all their stores, and each must give the same value.
func (t *Tables) Commit(ctx context.Context, value []byte) error {
	return t.whenAllowed(ctx, t.checkCommit, func() (func() error, error) {
		c, err := t.beginCommit(ctx, value, false)
		return func() error { return t.commit(c) }, err
	})
}

func (t *Tables) checkCommit() error {
	if t.cfg.Store == nil {
		return invalid("Commit needs a Store in the configuration")
	}
	return nil
}

func (t *Tables) commit(c *commitJob) error {
	return c.run(func() error {
		return c.do(func() error {
			if err := c.check(); err != nil {
				return err
			}
			if err := t.payAll(c.job); err != nil {
				return err
			}
			if err := t.settle(c.job); err != nil {
				return err
			}
			return t.finishCommit(c, t.cfg.Store.Commit(c.ctx, c.metadata))
		})
	})
}

// A commitJob is a commit that has been enqueued.
type commitJob struct {
	*job
	metadata, value []byte
	meters          *reading // nil if any rows may be committed

	swept    event.Event // in the background: its goroutine is done with the shards
	endSweep func(error)
}

// beginCommit needs the lock.
func (t *Tables) beginCommit(ctx context.Context, value []byte, background bool) (*commitJob, error) {
	if t.lost != nil {
		return nil, t.lost
	}
	metadata, err := (&Commit{Number: t.commits + 1, Step: t.step, Value: value, Config: t.cfg}).encode(t.format)
	if err != nil {
		return nil, err
	}
	if background {
		if err := t.openLedgers(); err != nil {
			return nil, err
		}
	}
	c := &commitJob{metadata: metadata, value: append([]byte{}, value...)}
	if meters := t.readMeters(); t.screen != nil {
		c.meters = meters
	}
	c.job = t.begin(ctx) // which waits for the shards' meters
	if t.commits++; background {
		t.beginSweep(c)
	}
	return c, nil
}

// check says whether the rows may be committed.
func (c *commitJob) check() error {
	if c.meters == nil {
		return nil
	}
	return c.meters.checkRows()
}

// finishCommit takes the result of the store's commit.
func (t *Tables) finishCommit(c *commitJob, err error) error {
	if err != nil {
		return fmt.Errorf("embedding: committing step %d: %w", c.stamp.Step, err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.committed = c.value
	return nil
}

// Committed returns the caller's value from the last commit that is durable. It is nil only if there
// has been none.
func (t *Tables) Committed() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	return bytes.Clone(t.committed)
}

// Flush waits for the steps enqueued so far, and writes every modified row to the store, if there
// is one. The rows stay cached. Only a commit makes them durable.
func (t *Tables) Flush(ctx context.Context) error {
	return t.inTurn(ctx, call{name: "Flush"}, func(j *job) error { return j.do(func() error { return t.settle(j) }) })
}

// settle is a piece after which the store itself has every row, and nothing is queued for it.
func (t *Tables) settle(j *job) error {
	if t.queue == nil {
		return nil
	}
	if err := t.queue.Drain(j.ctx); err != nil {
		return err
	}
	if t.flushed == j.updates {
		return nil
	}
	if err := j.flush(); err != nil {
		return err
	}
	t.flushed = j.updates
	return nil
}
