package embedding

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/embedding/internal/backing"
	"github.com/suri/suri/embedding/internal/finite"
	"github.com/suri/suri/embedding/internal/input"
	"github.com/suri/suri/event"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/kernels/pooling"
	"github.com/suri/suri/stream"
)

// Tables are embedding tables with their optimizer. They are safe for concurrent use, though the
// calls of a step must come in order.
//
// A call that takes a context has its turn after the steps enqueued so far, and later steps wait
// for it on their streams. It returns when the context ends, though what it has begun may go on.
// No other call but Close ever waits, so a host function may make them.
//
// A failure of the store, or of a stream in the middle of a step, fails the tables: later calls
// return the error or fail their stream with it, and the store keeps its last commit.
//
// With [Config.Ranks], Open and all calls that enqueue work or take a context are collective, apart
// from Stats: every rank makes them in the same order. Those of a step take the rank's own batch. The
// others take the same arguments everywhere, and give every rank the whole result. A failure at one
// rank, or the end of a context during a collective call, fails the tables at all.
type Tables struct {
	// These do not change after Open.
	a       acc.Accelerator
	format  *format
	checker *input.Checker
	screen  *finite.Screen // nil under ApplyNonFinite
	router  *input.Router
	shards  []*shard
	queue   *backing.Queue // nil with no store
	ranks   *ranks         // nil for a process on its own

	partBytes int // of a commit in the background, that are copied between two steps

	// The lock is held only to enqueue. What waits is a [job].
	mu      sync.Mutex
	entries int64 // how often it has been taken by enter
	closed  bool
	lost    error // of a job that lost rows
	cfg     Config
	rules   []pooling.Table // how each table is updated
	admin   stream.Stream   // for the tables' own waits

	flights   [2]flight // used in turn
	oldest    int       // index of the flight that is consumed next
	inFlight  int
	forwarded bool // the oldest flight has had its Forward
	checked   mark // the last batch has been copied
	stepped   mark // the last Forward, Backward, Release or job is done
	history   history
	sweeps    []event.Event // of the commits in the background that still need jobs

	step      int64
	commits   int64 // the number of the last commit that was asked for
	committed []byte
	updates   int64 // calls of Backward since Open
	ids       int64

	partial, sorted acc.Buffer[float32] // scratch for joining the shards' results

	// These belong to the job whose turn it is.
	flushed    int64                     // updates that the store has
	tombstones int64                     // records written since Open
	creditor   atomic.Pointer[commitJob] // the commit that rows are owed to, if any; its sweep reads it too

	closing, warnedOfRows, warnedOfSteps sync.Once
}

// Open returns tables whose batches and outputs are on a. If the store has a commit, they go on
// from there. Its tables must then come first, with the same widths and initial values and no
// fewer rows, and the seed, precision and method must be the same, or the error wraps
// [store.ErrMismatch]. All else may differ, and each setting that does is logged.
//
// If a model has grown, or has become Tracked, so that its stored rows need other keys or more
// room, Open moves them, and commits that. After a crash the store is as it was, or wholly moved.
//
// The store must be freshly opened or committed, and not used by other tables.
func Open(ctx context.Context, a acc.Accelerator, cfg Config) (*Tables, error) {
	if a == nil {
		return nil, invalid("the accelerator is nil")
	}
	t := &Tables{a: a, cfg: cfg.withDefaults(a)}
	t.router = new(input.Router)
	err := t.meet(ctx)
	if err == nil {
		err = t.resume(ctx, cfg.Optimizer)
	}
	if err == nil {
		err = t.start(ctx)
	}
	if err == nil {
		return t, nil
	}
	if t.fail(err); ctx.Err() == nil {
		t.release()
	} else {
		go t.release() // the load may still be under way
	}
	return nil, err
}

// start makes the shards, and waits for them to be ready.
func (t *Tables) start(ctx context.Context) error {
	if t.cfg.Store != nil {
		t.queue = backing.NewQueue(t.format.over(t.cfg.Store), int(min(t.cfg.CommitMemory, math.MaxInt)))
		t.partBytes = int(min(t.cfg.CommitMemory/128, 32<<20))
	}
	t.router, t.rules = input.NewRouter(t.cfg.Shards, t.format.rows), t.format.rules(t.cfg.Tables)
	err := t.calls().Agree(ctx, t.allocate())
	if err == nil {
		err = t.load(ctx)
	}
	if err != nil {
		return fmt.Errorf("embedding: opening tables: %w", err)
	}
	return nil
}

func (t *Tables) allocate() (err error) {
	if t.admin, err = t.a.NewStream(stream.WithName("tables")); err != nil {
		return err
	}
	checks := input.Config{Accelerator: t.a, Mode: inputModes[t.cfg.Bounds], Mean: t.cfg.hasMean(), Tagged: t.format.tagged, Pruned: -1}
	if t.routed() {
		checks.Pruned = t.format.rows // bucketize would take -1 for a row
	}
	if t.checker, err = input.NewChecker(checks); err != nil {
		return err
	}
	if t.cfg.NonFinite != ApplyNonFinite {
		if t.screen, err = finite.NewScreen(t.a, t.cfg.NonFinite == FailNonFinite, t.warnOfSkippedSteps); err != nil {
			return err
		}
	}
	for i := range t.cfg.Shards {
		sh, err := t.newShard(t.calls().Rank() + i)
		if err != nil {
			return err
		}
		t.shards = append(t.shards, sh)
	}
	if t.ranks != nil {
		return t.ranks.start()
	}
	return nil
}

func (t *Tables) cached() bool { return t.cfg.L1Rows > 0 }
func (t *Tables) routed() bool { return t.cfg.Shards > 1 }

// allShards returns the number of shards at all ranks together.
func (t *Tables) allShards() int { return t.cfg.Shards * t.calls().Size() }

// enter locks the tables, unless they are closed.
func (t *Tables) enter() error {
	t.mu.Lock()
	if t.closed {
		t.mu.Unlock()
		return ErrClosed
	}
	t.entries++
	return nil
}

// Step returns the number of updates enqueued so far, those before the last commit included.
func (t *Tables) Step() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ranks != nil {
		return t.ranks.step
	}
	return t.step
}

// SetLearningRate sets the rate of later calls of Backward, for the tables that have none of their
// own. It may be zero.
func (t *Tables) SetLearningRate(rate float32) error {
	if err := checkSetting("the learning rate", rate); err != nil {
		return err
	}
	if err := t.enter(); err != nil {
		return err
	}
	defer t.mu.Unlock()
	t.whenDue(func() { t.cfg.Optimizer.LearningRate = rate })
	return nil
}

// SetTableLearningRate sets a table's own LearningRate for later calls of Backward. It refuses
// zero, which in a [Table] stands for the Optimizer's rate, so a schedule must stop short of that.
func (t *Tables) SetTableLearningRate(table int, rate float32) error {
	if err := t.format.checkTable(table); err != nil {
		return err
	}
	if rate == 0 {
		return invalid("a table's own learning rate must be above zero; to stop its learning, open it as Frozen")
	}
	if err := checkSetting("the learning rate", rate); err != nil {
		return err
	}
	if err := t.enter(); err != nil {
		return err
	}
	defer t.mu.Unlock()
	t.whenDue(func() {
		t.cfg.Tables = slices.Clone(t.cfg.Tables) // the format has the old slice
		t.cfg.Tables[table].LearningRate = rate
		t.rules = t.format.rules(t.cfg.Tables)
	})
	return nil
}

// pending returns the events of the work so far on the callers' streams.
func (t *Tables) pending() (events []event.Event) {
	marks := []mark{t.checked, t.stepped}
	if t.ranks != nil {
		marks = marks[1:] // the checks are ahead of the owner's work
	}
	for _, m := range marks {
		if m.event != nil {
			events = append(events, m.event)
		}
	}
	return events
}

// Close waits for the work enqueued so far, commits in the background included, and releases the
// tables. It does not commit, and it leaves failures to the streams and to Commit. Closing again
// does nothing.
func (t *Tables) Close() error {
	t.closing.Do(func() {
		if t.enter() != nil {
			return
		}
		if t.closed = true; t.ranks != nil {
			t.ranks.drain()
		}
		sweeps := slices.Clone(t.sweeps)
		t.mu.Unlock()
		_ = event.All(context.Background(), sweeps...) // they do not fail
		t.mu.Lock()
		t.checked.order(t.admin)
		t.checker.Status(t.admin, new(input.Status)) // these two log what has not been logged
		t.readMeters()
		t.mu.Unlock()
		t.release()
	})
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
	if t.screen != nil {
		t.screen.Stop()
	}
	t.ranks.stop()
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
	if t.queue != nil {
		t.queue.Wait()
	}
	t.ranks.free()
	if t.checker != nil {
		t.checker.Free()
	}
	if t.screen != nil {
		t.screen.Free()
	}
	for _, sh := range t.shards {
		sh.free()
	}
}
