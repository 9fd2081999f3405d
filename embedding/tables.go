package embedding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/embedding/internal/input"
	"github.com/suri/suri/embedding/internal/tier"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/stream"
)

// Tables are embedding tables with their optimizer. They are safe for concurrent use, though the
// calls of a step must come in order.
//
// A failure of the store, or of a stream in the middle of a step, fails the tables: later calls
// return the error or fail their stream with it, and the store keeps its last commit.
type Tables struct {
	mu      sync.Mutex
	closed  bool
	a       acc.Accelerator
	cfg     Config
	format  *format
	checker *input.Checker
	router  *input.Router
	shards  []*shard
	admin   stream.Stream // for the tables' own waits

	flights   [2]flight // used in turn
	oldest    int       // index of the flight that is consumed next
	inFlight  int
	forwarded bool // the oldest flight has had its Forward
	checked   mark // the last batch has been copied
	stepped   mark // the last Forward, Backward or Release is done
	history   history

	step      int64
	committed []byte
	torn      error // of a write that left the store and the device at odds
	unflushed bool  // a row may have changed since the last flush
	ids       int64
	store     tier.StoreCounters

	partial, sorted acc.Buffer[float32] // scratch for joining the shards' results
}

// Open returns tables whose batches and outputs are on a. If the store has a commit, they go on
// from there. The rows, widths, initial values, seed, precision and method must then be those that
// were committed, or the error wraps [store.ErrMismatch]; all else may differ.
//
// The store must be freshly opened or committed, and not used by other tables.
func Open(ctx context.Context, a acc.Accelerator, cfg Config) (*Tables, error) {
	if a == nil {
		return nil, invalid("the accelerator is nil")
	}
	t := &Tables{a: a, cfg: cfg.withDefaults(a)}
	if err := t.cfg.check(); err != nil {
		return nil, err
	}
	if err := t.resume(cfg.Optimizer); err != nil {
		return nil, err
	}
	t.format = newFormat(t.cfg)
	t.router = input.NewRouter(t.cfg.Shards, t.format.rows)
	if err := t.allocate(ctx); err != nil {
		t.release()
		return nil, fmt.Errorf("embedding: opening tables: %w", err)
	}
	return t, nil
}

func (t *Tables) allocate(ctx context.Context) (err error) {
	if t.admin, err = t.a.NewStream(stream.WithName("tables")); err != nil {
		return err
	}
	checks := input.Config{Accelerator: t.a, Mode: inputModes[t.cfg.Bounds], Mean: t.cfg.Pooling == Mean, Pruned: -1}
	if t.routed() {
		checks.Pruned = t.format.rows // bucketize would take -1 for a row
	}
	if t.checker, err = input.NewChecker(checks); err != nil {
		return err
	}
	for i := range t.cfg.Shards {
		sh, err := t.newShard(i)
		if err != nil {
			return err
		}
		t.shards = append(t.shards, sh)
	}
	if t.cached() {
		return t.sync(ctx)
	}
	return t.load(ctx)
}

func (t *Tables) cached() bool { return t.cfg.L1Rows > 0 }
func (t *Tables) routed() bool { return t.cfg.Shards > 1 }

// enter locks the tables, unless they are closed.
func (t *Tables) enter() error {
	t.mu.Lock()
	if t.closed {
		t.mu.Unlock()
		return ErrClosed
	}
	return nil
}

// Step returns the number of updates enqueued so far, those before the last commit included.
func (t *Tables) Step() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.step
}

// SetLearningRate sets the rate of later calls of Backward. It may be zero.
func (t *Tables) SetLearningRate(rate float32) error {
	if err := checkSetting("the learning rate", rate); err != nil {
		return err
	}
	if err := t.enter(); err != nil {
		return err
	}
	defer t.mu.Unlock()
	t.cfg.Optimizer.LearningRate = rate
	return nil
}

// sync waits for the steps enqueued so far, and returns the tables' error.
func (t *Tables) sync(ctx context.Context) error {
	if t.torn != nil {
		return t.torn
	}
	for _, m := range []mark{t.checked, t.stepped} {
		if m.event != nil {
			if err := m.event.Wait(ctx); err != nil {
				return err
			}
		}
	}
	return t.eachShard(func(sh *shard) error { return sh.memory.Sync(ctx) })
}

// eachShard calls do for all shards at once, and returns the first shard's error.
func (t *Tables) eachShard(do func(*shard) error) error {
	errs := make([]error, len(t.shards))
	var all sync.WaitGroup
	for i, sh := range t.shards {
		all.Go(func() { errs[i] = do(sh) })
	}
	all.Wait()
	return cmp.Or(errs...)
}

// Close waits for the work enqueued so far and releases the tables. It does not commit, and it
// leaves failures to the streams and to Commit. Closing again does nothing.
func (t *Tables) Close() error {
	if errors.Is(t.enter(), ErrClosed) {
		return nil
	}
	defer t.mu.Unlock()
	t.closed = true
	t.checked.order(t.admin)
	t.checker.Status(t.admin, new(input.Status)) // logs a last repair
	t.release()
	return nil
}

// stop waits for the tables' streams and releases them, with all that batches use.
func (t *Tables) stop() {
	if t.admin != nil {
		t.checked.order(t.admin)
		t.stepped.order(t.admin)
		_ = t.admin.Close() // a failure has gone to the caller's stream
	}
	if t.checker != nil {
		t.checker.Stop()
	}
	for _, sh := range t.shards {
		sh.stop()
	}
	for i := range t.flights {
		t.flights[i].free()
	}
	t.router.Free()
	scratch.Free(&t.partial, &t.sorted)
	t.inFlight, t.forwarded, t.checked, t.stepped = 0, false, mark{}, mark{}
}

func (t *Tables) release() {
	t.stop()
	if t.checker != nil {
		t.checker.Free()
	}
	for _, sh := range t.shards {
		sh.memory.Free()
	}
}
