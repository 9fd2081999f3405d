package embedding

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/embedding/internal/exchange"
	"github.com/suri/suri/embedding/internal/input"
	"github.com/suri/suri/embedding/internal/peers"
	"github.com/suri/suri/embedding/internal/tier"
	"github.com/suri/suri/event"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/kernels"
)

// An owner is the side of a rank that has its rows. The methods in this file are its tasks.
type owner struct {
	inboxes [2]exchange.Inbox // of the shard's parts
	retired [2]mark           // their last batches are done
	staged  []int             // the turns of the batches that the shard has, oldest first
	refused error             // the refusal of a batch, after which none is staged; only that task uses it

	requests acc.Buffer[exchange.Request]
	messages acc.Buffer[float32] // the rows that it sends, and then the terms that it receives
}

func (o *owner) free() {
	for i := range o.inboxes {
		o.inboxes[i].Free()
	}
	o.requests.Free()
	o.messages.Free()
}

// stage exchanges a batch's marks and then its requests, and has the shard stage those that came.
func (r *ranks) stage(p *parcel) {
	t, s := r.t, r.ids.Stream
	t.mu.Lock()
	lost := t.lost
	if t.mu.Unlock(); lost != nil || r.refused != nil {
		p.refusal = r.refused
		return
	}
	if err := r.plan(p); err != nil {
		t.fail(err)
		return
	}
	if r.refused = p.refusal; r.refused != nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	s.Wait(p.routed)
	requests := scratch.Grow(s, &r.requests, p.plan.Requests.Received)
	peers.SendBlocks(r.ids, requests, p.requests.Slice(0, p.plan.Requests.Sent), p.plan.Requests.Offsets, 1)
	r.retired[p.turn].order(s)
	sh := t.shards[0]
	part := &sh.parts[p.turn]
	sh.receive(s, part, r.inboxes[p.turn].Unpack(s, r.model, p.plan, requests), p.plan.Places(), t.format.maxWidth)
	p.unpacked = s.Record()
	sh.memory.Stage(&part.Batch, part.keys, p.unpacked)
	part.bags.Slots, r.staged = part.Slots, append(r.staged, p.turn)
}

// plan waits for all ranks' marks, and sets the parcel's plan or its refusal. A last mark says whether
// the sender has refused its batch.
func (r *ranks) plan(p *parcel) error {
	ctx := context.Background() // an abort ends the waits
	if err := p.routed.Wait(ctx); err != nil {
		return err
	}
	var refusal error
	var last exchange.Mark
	if p.verdict != nil {
		if refusal = p.verdict.Wait(ctx); errors.Is(refusal, ErrBounds) {
			last.Requests = 1
		} else if refusal != nil {
			return refusal
		}
	}
	var marks []exchange.Mark
	for rank := range r.model.Ranks {
		marks = append(append(marks, r.model.MarksFor(rank, p.marks)...), last)
	}
	marks, err := peers.Deal(ctx, r.ids, marks)
	if err != nil {
		return err
	}
	received := slices.Collect(slices.Chunk(marks, len(marks)/r.model.Ranks))
	if slices.ContainsFunc(received, func(marks []exchange.Mark) bool { return marks[len(marks)-1].Requests > 0 }) {
		if err = r.ids.Agree(ctx, refusal); errors.Is(err, ErrBounds) {
			p.refusal, err = err, nil
		}
		return err
	}
	if p.plan, err = r.model.Plan(p.marks, received); err != nil {
		return fmt.Errorf("embedding: %w", err)
	}
	return nil
}

// refuse stops the tables at a step at which all ranks do, so none need be told. It needs the lock.
func (r *ranks) refuse(err error) {
	if r.t.lost == nil && err != nil {
		r.t.lost, r.refusal = err, err
	}
}

// ready holds the owner's stream until a batch's rows are ready, and returns the shard's part. It needs the lock.
func (r *ranks) ready(p *parcel) (*part, error) {
	if r.refuse(p.refusal); r.t.lost != nil {
		return nil, r.t.lost
	}
	s, part := r.rows.Stream, &r.t.shards[0].parts[p.turn]
	r.t.stepped.order(s)
	s.Wait(p.unpacked)
	wait(s, part.Ready)
	return part, nil
}

// finish marks the owner's work so far. Once that is done it calls then, unless that is nil.
func (r *ranks) finish(then func(error)) {
	r.t.stepped = markOf(r.rows.Stream)
	event.AfterFunc(r.t.stepped.event, func(err error) {
		if err != nil {
			r.t.fail(err)
		}
		if then != nil {
			then(err)
		}
	})
}

// answer sends every rank the rows that it has asked for. Its own arrive in dst, once that is vacated.
func (r *ranks) answer(p *parcel, dst acc.Buffer[float32], vacated event.Event, training bool, open func(error)) {
	t, s := r.t, r.rows.Stream
	t.mu.Lock()
	defer t.mu.Unlock()
	part, err := r.ready(p)
	if err != nil {
		open(err)
		return
	}
	if !training && t.cfg.hidesUnseen() {
		part.HideUnseen(s)
	}
	counts := p.plan.Rows
	answers := scratch.Grow(s, &r.messages, exchange.Quad*counts.Sent)
	r.inboxes[p.turn].Answer(s, answers, part.Rows, part.Slots)
	if memory := t.shards[0].memory; training && !t.cached() { // the sort runs while the rows travel
		memory.Stream().Wait(s.Record())
		memory.Group(&part.Batch)
	}
	wait(s, vacated)
	peers.SendBlocks(r.rows, dst.Slice(0, exchange.Quad*counts.Received), answers, counts.Offsets, exchange.Quad)
	r.finish(open)
}

// update exchanges the terms, once they are packed, and updates the shard's rows. Under FailNonFinite it
// returns the verdict on the step, for which later tasks thus wait.
func (r *ranks) update(p *parcel, terms acc.Buffer[float32], packed event.Event) error {
	t := r.t
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lost != nil {
		return t.lost
	}
	s, sh, counts := r.rows.Stream, t.shards[0], p.plan.Terms
	t.stepped.order(s)
	s.Wait(packed)
	u := t.nextUpdate(scratch.Grow(s, &r.messages, exchange.Quad*counts.Received))
	var verdict event.Event
	if t.screen != nil {
		comm.AllReduce(s, r.rows.Comm, t.screen.Worst, t.screen.Own, kernels.Max)
		verdict = t.screen.Adopt(s, t.step)
	}
	peers.SendBlocks(r.rows, u.grad, terms.Slice(0, exchange.Quad*counts.Sent), counts.Offsets, exchange.Quad)
	sh.update(s, &sh.parts[p.turn], u)
	if r.retire(nil); input.WorthReporting(t.updates) {
		t.readMeters()
	}
	if verdict == nil {
		return nil
	}
	t.mu.Unlock()
	err := verdict.Wait(context.Background())
	if t.mu.Lock(); t.refusedStep(err) > 0 {
		r.refuse(err)
	}
	return err
}

// drop ends a batch with no update.
func (r *ranks) drop(p *parcel, open func(error)) {
	r.t.mu.Lock()
	defer r.t.mu.Unlock()
	part, err := r.ready(p)
	if err != nil {
		open(err)
		return
	}
	wait(r.rows.Stream, part.Grouped)
	r.retire(open)
}

// retire takes the oldest batch from the shard.
func (r *ranks) retire(then func(error)) {
	r.finish(then)
	batches, sh := r.t.stagedAt(r.t.shards[0]), r.t.shards[0]
	var next *tier.Batch
	if len(batches) > 1 {
		next = batches[1]
	}
	turn := r.staged[0]
	sh.memory.Retire(batches[0], next, r.t.stepped.event, sh.parts[turn].trained)
	r.retired[turn], r.staged = r.t.stepped, slices.Delete(r.staged, 0, 1)
}
