package embedding

import (
	"context"
	"errors"
	"slices"

	"github.com/suri/suri/embedding/internal/input"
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

// Recover makes the tables usable again after a batch has been refused under [Fatal]. They are
// then as they were before that batch, step count included, with nothing in flight. Go on with a
// new stream. If the tables have failed for another reason, Recover returns that error; if they
// have not failed, it does nothing.
func (t *Tables) Recover(ctx context.Context) error {
	if err := t.enter(); err != nil {
		return err
	}
	defer t.mu.Unlock()
	if err := t.sync(ctx); !t.checker.IsRefusal(err) {
		return err
	}
	// The refusal reached each shard's streams between two batches. Any other error came sooner.
	err := t.eachShard(func(sh *shard) error {
		if err := sh.memory.Sync(ctx); !t.checker.IsRefusal(err) {
			return err
		}
		return nil
	})
	if err != nil {
		return err
	}
	passed := t.checker.Passed()
	refused := slices.IndexFunc(t.history, func(b beginning) bool { return b.batch > passed })
	t.step, t.history = t.history[refused].step, nil
	t.stop()
	if err := t.restart(); err != nil {
		t.closed = true
		t.release()
		return err
	}
	return nil
}

func (t *Tables) restart() (err error) {
	t.admin, err = t.a.NewStream(stream.WithName("tables"))
	err = errors.Join(err, t.checker.Start())
	for _, sh := range t.shards {
		err = errors.Join(err, sh.start(), sh.memory.Start())
	}
	return err
}
