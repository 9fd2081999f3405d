package embedding

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/embedding/internal/exchange"
	"github.com/suri/suri/embedding/internal/joint"
	"github.com/suri/suri/embedding/internal/peers"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/stream"
)

// ranks is what tables need to work across ranks. The tables' lock guards it.
//
// A rank has two sides. The sender routes and pools the rank's own batches, on the caller's streams and
// at the time of the call. The owner serves all ranks' requests from the rank's shard, on streams of
// its own. It can enqueue its work only once the host knows how much the others have for it, and a call
// must not wait for that. So each call leaves the owner a task, and holds its stream with a gate where
// it needs the result. Tasks run in the order of the calls, and jobs take their turn among them.
//
// The tables' flights are the sender's. Their step count, last step and settings are the owner's.
type ranks struct {
	t     *Tables
	model exchange.Model

	// Each carries one sequence of collectives, so that none waits for another.
	ids, rows, calls, commits *peers.Group
	status                    stream.Stream // for Stats

	sender
	owner

	tasks   <-chan struct{} // is closed when all tasks so far are done
	steps   <-chan struct{} // the same, but for those of a Prefetch since
	refusal error           // with which all ranks have stopped at one step, of their own accord
}

// calls returns the group for the collectives of Open and of jobs, which is nil for a process on its own.
func (t *Tables) calls() *peers.Group {
	if t.ranks == nil {
		return nil
	}
	return t.ranks.calls
}

// meet checks the configuration, and that all ranks have the same.
func (t *Tables) meet(ctx context.Context) error {
	if t.cfg.Ranks == nil || t.cfg.Ranks.Size() == 1 {
		return t.cfg.check(t.a)
	}
	done := make(chan struct{})
	close(done)
	r := &ranks{t: t, tasks: done, steps: done}
	var errs [4]error
	r.ids, errs[0] = peers.New(t.a, t.cfg.Ranks, "ranks ids")
	r.rows, errs[1] = peers.New(t.a, t.cfg.Ranks, "ranks rows")
	r.calls, errs[2] = peers.New(t.a, t.cfg.Ranks, "ranks calls")
	r.commits, errs[3] = peers.New(t.a, t.cfg.Ranks, "ranks commits")
	t.ranks = r
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	if err := r.calls.Agree(ctx, t.cfg.check(t.a)); err != nil {
		return err
	}
	model, err := (&Commit{Config: t.cfg}).encode(newFormat(t.cfg, false))
	if err != nil {
		return err
	}
	return r.calls.Same(ctx, "their tables, their settings, or whether they have a Store", fmt.Append(model, t.cfg.Store == nil))
}

// join returns a rank's store as one of all that commit together. It is at the commit of the old format.
func (r *ranks) join(db store.Database, old *format) *joint.Store {
	return joint.NewStore(db, joint.Config{
		Peers: r.commits, Last: old.head, LastWidth: old.storedBytes, Width: r.t.format.storedBytes,
		Waiting: func(waiting bool) {
			if r.t.queue != nil {
				r.t.queue.SetLenient(waiting)
			}
		},
	})
}

func (r *ranks) start() (err error) {
	f := r.t.format
	r.model = exchange.Model{Ranks: f.ranks(), Half: f.precision == Float16, Tagged: f.tagged, Single: r.t.cfg.Pooling == None}
	for _, table := range r.t.cfg.Features {
		r.model.Widths = append(r.model.Widths, f.tables[table].Width)
	}
	r.router, r.step = exchange.NewRouter(r.model), r.t.step
	r.status, err = r.t.a.NewStream(stream.WithName("ranks status"))
	return err
}

// post runs a task after all earlier ones.
func (r *ranks) post(task func()) {
	earlier, done := r.tasks, make(chan struct{})
	r.tasks, r.steps = done, done
	go func() {
		defer close(done)
		<-earlier
		task()
	}()
}

// whenDue calls f under the lock, once all earlier calls have enqueued their work. It needs the lock.
func (t *Tables) whenDue(f func()) {
	if t.ranks == nil {
		f()
		return
	}
	t.ranks.post(func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		f()
	})
}

// await waits for the tasks so far, and holds later ones until done is called, which it need not be
// after an error. It needs the lock, and lets go of it meanwhile.
func (r *ranks) await(ctx context.Context) (done func(), err error) {
	due, finished := make(chan struct{}), make(chan struct{})
	r.post(func() {
		close(due)
		<-finished
	})
	r.t.mu.Unlock()
	defer r.t.mu.Lock()
	select {
	case <-due:
		return func() { close(finished) }, nil
	case <-ctx.Done():
		close(finished)
		return func() {}, ctx.Err()
	}
}

// drain waits for all tasks, as await does.
func (r *ranks) drain() {
	done, _ := r.await(context.Background())
	done()
}

// tellRanks returns the error of a collective call. Unless all ranks are known to have it, they could
// wait for this one in vain, so it fails the tables.
func (t *Tables) tellRanks(err error) error {
	if t.ranks != nil && err != nil && !errors.Is(err, peers.ErrDiffer) {
		t.fail(err)
	}
	return err
}

// abort fails the collectives of all ranks. After a refusal they may finish what came before it.
func (r *ranks) abort(err error) {
	if r.refusal == nil || !errors.Is(err, r.refusal) {
		for _, g := range []*peers.Group{r.ids, r.rows, r.calls, r.commits} {
			g.Abort(err)
		}
	}
}

// checkCall says whether all ranks have made the same call.
func (t *Tables) checkCall(ctx context.Context, c call) error {
	if t.ranks == nil {
		return nil
	}
	ids, _ := binary.Append(nil, binary.LittleEndian, c.ids) // they have a fixed size
	return t.calls().Same(ctx, "their call or its arguments, which here is "+c.name, fmt.Appendln(ids, c.name, c.table, c.first, c.n))
}

// stop waits for the steps, and releases their streams and memory.
func (r *ranks) stop() {
	if r == nil {
		return
	}
	if r.status != nil {
		r.stepped.order(r.status)
		_ = r.status.Close() // a failure has gone to the caller's stream
	}
	r.ids.Close()
	r.rows.Close()
	r.sender.free()
	r.owner.free()
}

// free releases the rest, once no commit is under way.
func (r *ranks) free() {
	if r != nil {
		r.calls.Close()
		r.commits.Close()
	}
}

// grow is [scratch.Grow] for a buffer that tasks use, which may not have enqueued their work yet.
func grow[T any](r *ranks, s stream.Stream, b *acc.Buffer[T], n int) (part acc.Buffer[T], grown bool) {
	if old := *b; old.Len() < n {
		*b, grown = acc.AllocOn[T](s, scratch.Capacity(old.Len(), n)), true
		go func(earlier <-chan struct{}) {
			<-earlier
			old.Free()
		}(r.tasks)
	}
	return b.Slice(0, min(n, b.Len())), grown
}
