package embedding

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/suri/suri/embedding/internal/tier"
	"github.com/suri/suri/event"
)

// A job is the work of a call that needs the rows to itself, such as a flush.
//
// It takes its turn in stream order, not under a lock: it notes the events of the work so far, and
// puts a gate in front of all later work, that of later jobs included. Between those events and
// the opening of its gate, nothing else touches the rows or the store.
//
// Whatever may block runs through do, on another goroutine and on memory of the job's own, so that
// the caller can leave when its context ends. The gate then opens once that piece has returned.
type job struct {
	ctx     context.Context
	earlier []event.Event
	gate    event.Event
	open    func(error)
	keepers []*tier.Keeper // by shard

	piece  chan error  // the result of a piece that the caller has left running
	lost   error       // rows were lost, so the gate fails
	onLoss func(error) // optional

	// These are of the tables when the job was begun.
	stamp   tier.Stamp
	updates int64
}

func newJob(ctx context.Context) *job {
	j := &job{ctx: ctx}
	j.gate, j.open = event.New()
	return j
}

// holdable is the part of a [tier.Memory] that a job needs.
type holdable interface {
	Idle() []event.Event
	Hold(gate event.Event) *tier.Keeper
}

func (j *job) hold(m holdable) {
	j.earlier = append(j.earlier, m.Idle()...)
	j.keepers = append(j.keepers, m.Hold(j.gate))
}

// begin enqueues a job, which the caller must run. It needs the lock.
func (t *Tables) begin(ctx context.Context) *job {
	j := newJob(ctx)
	j.earlier, j.stamp, j.updates, j.onLoss = t.pending(), t.stamp(), t.updates, t.fail
	for _, sh := range t.shards {
		if j.hold(sh.memory); sh.remote {
			sh.stream.Wait(j.gate)
		}
	}
	t.stepped.order(t.admin)
	t.admin.Wait(j.gate)
	t.stepped = markOf(t.admin)
	return j
}

// fail makes later calls return err, at all ranks.
func (t *Tables) fail(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lost = cmp.Or(t.lost, err); t.ranks != nil {
		t.ranks.abort(err)
	}
}

// stamp returns that of a row which is written now.
func (t *Tables) stamp() tier.Stamp { return tier.Stamp{Step: t.step, Commit: uint32(t.commits + 1)} }

// A call is a method with the arguments that all ranks must give alike.
type call struct {
	name     string
	table    int
	first, n int64
	ids      []int64
}

// inTurn runs work as a job.
func (t *Tables) inTurn(ctx context.Context, c call, work func(*job) error) error {
	return t.inTurnIf(ctx, c, func() error { return nil }, work)
}

// change is inTurn for a call that replaces rows, which a batch in flight might hold.
func (t *Tables) change(ctx context.Context, c call, work func(*job) error) error {
	return t.inTurnIf(ctx, c, func() error {
		if t.inFlight > 0 {
			return outOfOrder(c.name + " needs no batch to be in flight")
		}
		return nil
	}, work)
}

func (t *Tables) inTurnIf(ctx context.Context, c call, allowed func() error, work func(*job) error) error {
	return t.whenAllowed(ctx, allowed, func() (func() error, error) {
		j := t.begin(ctx)
		return func() error {
			return j.run(func() error {
				if t.creditor.Load() != nil {
					if err := j.do(func() error { return t.payAll(j) }); err != nil {
						return err
					}
				}
				if err := t.checkCall(ctx, c); err != nil {
					return err
				}
				return work(j)
			})
		}, nil
	})
}

// whenAllowed calls begin under the lock, once all earlier calls have enqueued their work. It then runs
// what that returns.
func (t *Tables) whenAllowed(ctx context.Context, allowed func() error, begin func() (run func() error, err error)) error {
	if err := t.enter(); err != nil {
		return err
	}
	if err := cmp.Or(t.lost, allowed()); err != nil {
		t.mu.Unlock()
		return err
	}
	var err error
	if t.ranks != nil {
		var done func()
		done, err = t.ranks.await(ctx)
		defer done()
	}
	var run func() error
	if err = cmp.Or(err, t.lost); err == nil {
		run, err = begin()
	}
	if t.mu.Unlock(); err == nil {
		err = run()
	}
	return t.tellRanks(err)
}

// run calls work when the job's turn has come, and ends the job.
func (j *job) run(work func() error) error {
	defer func() {
		if j.piece == nil {
			j.end()
			return
		}
		go func() {
			<-j.piece
			j.end()
		}()
	}()
	for _, e := range j.earlier {
		if err := e.Wait(j.ctx); err != nil {
			return err
		}
	}
	return work()
}

func (j *job) end() {
	for _, k := range j.keepers {
		j.lost = cmp.Or(j.lost, k.Close())
	}
	if j.lost != nil && j.onLoss != nil {
		j.onLoss(j.lost)
	}
	j.open(j.lost)
}

// do runs a piece of the job. After an error, the piece may still be running, and the job must
// return without touching what the piece uses.
func (j *job) do(piece func() error) error { return j.doWithin(0, piece) }

// writeGrace is how long a caller whose context has ended still waits for a write that cannot be
// stopped. It then nearly always learns whether its rows were written.
const writeGrace = 200 * time.Millisecond

func (j *job) doWithin(grace time.Duration, piece func() error) error {
	if err := j.ctx.Err(); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- piece() }()
	select {
	case err := <-done:
		return err
	case <-j.ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(grace):
		j.piece = done
		return j.ctx.Err()
	}
}

// eachShard calls do for the keepers of all shards at once, and returns the first shard's error.
func (j *job) eachShard(do func(shard int, k *tier.Keeper) error) error {
	errs := make([]error, len(j.keepers))
	var all sync.WaitGroup
	for i, k := range j.keepers {
		all.Go(func() { errs[i] = do(i, k) })
	}
	all.Wait()
	return cmp.Or(errs...)
}

// flush is a piece that hands every modified row to the queue.
func (j *job) flush() error {
	return j.eachShard(func(_ int, k *tier.Keeper) error { return k.Flush(j.ctx) })
}
