package embedding

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/suri/suri/embedding/internal/tier"
	"github.com/suri/suri/event"
)

// StartCommit is Commit in the background. It only enqueues work, and returns an event that
// completes once the commit is durable, or with the error that Commit would return. The commit
// holds exactly the steps enqueued so far, and commits become durable in the order of their calls.
//
// Training goes on. The changed rows are copied out a part at a time between steps, or just before
// a step changes them. Rows that leave the caches meanwhile wait in memory behind the commit, within
// [Config.CommitMemory]. If the tables fail before all is copied, so does the commit, unless the cause
// is one that [Tables.Recover] mends.
func (t *Tables) StartCommit(value []byte) event.Event {
	durable, complete := event.New()
	if err := t.enter(); err != nil {
		complete(err)
		return durable
	}
	defer t.mu.Unlock()
	if err := cmp.Or(t.checkCommit(), t.lost); err != nil {
		complete(err)
		return durable
	}
	value = bytes.Clone(value)
	t.whenDue(func() { t.startCommit(value, func(err error) { complete(t.tellRanks(err)) }) })
	return durable
}

// startCommit needs the lock, and complete must not have it.
func (t *Tables) startCommit(value []byte, complete func(error)) {
	c, err := t.beginCommit(context.Background(), value, true)
	if err != nil {
		go complete(err)
		return
	}
	go func() {
		defer t.endSweep(c)
		var cut bool
		err := c.run(func() error {
			if err := c.check(); err != nil {
				return err
			}
			if err := t.payAll(c.job); err != nil {
				return err
			}
			t.queue.Gather(c.metadata, func(err error) { complete(t.finishCommit(c, err)) })
			cut = true
			return t.cut(c)
		})
		if !cut {
			complete(err)
			return
		}
		if err == nil {
			err = t.sweep(c)
		}
		if err != nil {
			t.queue.Fail(err)
		}
	}()
}

// openLedgers readies the shards for a commit in the background. It needs the lock.
func (t *Tables) openLedgers() error {
	for _, sh := range t.shards {
		if err := sh.memory.OpenLedgers(); err != nil {
			return fmt.Errorf("embedding: starting a commit: %w", err)
		}
	}
	return nil
}

// beginSweep has later steps, and the batches in flight, pay what they touch. It needs the lock.
func (t *Tables) beginSweep(c *commitJob) {
	c.swept, c.endSweep = event.New()
	t.sweeps = append(t.sweeps, c.swept)
	for _, sh := range t.shards {
		sh.memory.Owe(t.stagedAt(sh))
	}
}

// stagedAt returns the batches that a shard has staged and not retired, oldest first.
func (t *Tables) stagedAt(sh *shard) (batches []*tier.Batch) {
	if t.ranks != nil {
		for _, turn := range t.ranks.staged {
			batches = append(batches, &sh.parts[turn].Batch)
		}
		return batches
	}
	for i := range t.inFlight {
		batches = append(batches, &sh.parts[t.turn(i)].Batch)
	}
	return batches
}

func (t *Tables) endSweep(c *commitJob) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sweeps = slices.DeleteFunc(t.sweeps, func(e event.Event) bool { return e == c.swept })
	if len(t.sweeps) == 0 {
		for _, sh := range t.shards {
			sh.memory.Settled()
		}
	}
	c.endSweep(nil)
}

// cut has the modified rows owed to a commit, and pays the first part.
func (t *Tables) cut(c *commitJob) error {
	t.creditor.Store(c)
	if err := c.eachShard(func(_ int, k *tier.Keeper) error { return k.Cut() }); err != nil {
		c.lost = err
		return err
	}
	t.flushed = c.updates
	return t.pay(c.job, t.partBytes)
}

// sweep pays the rest of what is owed to a commit, a job for each part, as fast as the store takes it.
func (t *Tables) sweep(c *commitJob) error {
	for t.creditor.Load() == c {
		bytes := t.partBytes
		if crowded := t.queue.Pace(bytes); crowded {
			bytes = math.MaxInt // training waits, so that the queue stops growing
		}
		t.mu.Lock()
		t.entries++
		j := t.begin(c.ctx)
		t.mu.Unlock()
		// A refusal stops the streams between two batches, where what is owed is intact.
		earlier := j.earlier
		j.earlier = nil
		err := j.run(func() error {
			for _, e := range earlier {
				if err := e.Wait(j.ctx); err != nil && !t.isRefusal(err) && t.creditor.Load() == c {
					return err
				}
			}
			if t.creditor.Load() != c {
				return nil
			}
			return t.pay(j, bytes)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// payAll is a piece after which nothing is owed. Every job but a sweep's begins with it.
func (t *Tables) payAll(j *job) error { return t.pay(j, math.MaxInt) }

// pay pays about so many bytes. Once nothing is owed, it lets the commit go ahead.
func (t *Tables) pay(j *job, bytes int) error {
	if t.creditor.Load() == nil {
		return nil
	}
	done := make([]bool, len(t.shards))
	err := j.eachShard(func(shard int, k *tier.Keeper) (err error) {
		done[shard], err = k.Pay(bytes/4/len(t.shards) + 1)
		return err
	})
	if err == nil && !slices.Contains(done, false) {
		t.creditor.Store(nil)
		t.queue.Seal()
	}
	return err
}
