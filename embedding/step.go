package embedding

import (
	"cmp"
	"slices"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/embedding/internal/input"
	"github.com/suri/suri/embedding/internal/tier"
	"github.com/suri/suri/event"
	"github.com/suri/suri/kernels/pooling"
	"github.com/suri/suri/stream"
)

// A flight is a batch from its Prefetch to its end. Its memory is reused by the batch after next.
type flight struct {
	shape
	input          input.Batch
	routed         input.Routed
	number         int64
	checked, ended mark
}

func (f *flight) free() {
	f.input.Free()
	f.routed.Free()
	*f = flight{}
}

// A mark is a point in a caller's stream.
type mark struct {
	stream stream.Stream
	event  event.Event
}

func markOf(s stream.Stream) mark { return mark{s, s.Record()} }

// order puts later work on s after m.
func (m mark) order(s stream.Stream) {
	if s != m.stream {
		wait(s, m.event)
	}
}

// Prefetch copies b in the order of s, and starts to bring its rows to the device on the tables'
// own streams. Two batches may be in flight, so the next can be prefetched before or during a step.
//
// Like the other calls of a step, it only enqueues work. It returns an error, and does nothing, if
// an argument is bad, the call is out of order, or s is known to have failed. Other errors fail s.
// The calls may use different streams.
func (t *Tables) Prefetch(s stream.Stream, b Batch) error {
	if err := t.enterOn(s); err != nil {
		return err
	}
	defer t.mu.Unlock()
	if t.inFlight == len(t.flights) {
		return outOfOrder("two batches are in flight; end the older with Backward or Release before the next Prefetch")
	}
	turn := t.turn(t.inFlight)
	if err := t.flights[turn].set(t.a, b, &t.cfg, t.format); err != nil {
		return err
	}
	t.prefetch(s, turn, b)
	return nil
}

// Forward writes the output of the oldest batch in flight to out. [Batch] gives its shape.
func (t *Tables) Forward(s stream.Stream, out acc.Buffer[float32]) error {
	if err := t.enterOn(s); err != nil {
		return err
	}
	defer t.mu.Unlock()
	switch {
	case t.inFlight == 0:
		return outOfOrder("Forward needs a batch; call Prefetch first, or use Lookup")
	case t.forwarded:
		return outOfOrder("the last Forward has had no Backward or Release")
	}
	if err := t.flights[t.oldest].checkOutput(t.a, "out", out); err != nil {
		return err
	}
	if t.ranks != nil {
		t.ranks.forward(s, out, true)
		return nil
	}
	t.await(s)
	t.forward(s, out)
	t.stepped = markOf(s)
	for _, sh := range t.shards {
		sh.memory.Group(&sh.parts[t.oldest].Batch)
	}
	return nil
}

// Backward takes the gradient of the last Forward's output, updates each row of its batch once,
// and ends the batch.
func (t *Tables) Backward(s stream.Stream, grad acc.Buffer[float32]) error {
	if err := t.enterOn(s); err != nil {
		return err
	}
	defer t.mu.Unlock()
	if err := t.checkGradient("Backward", grad); err != nil {
		return err
	}
	if t.ranks != nil {
		t.ranks.backward(s, grad)
		return nil
	}
	t.stepped.order(s)
	u := t.nextUpdate(grad)
	var verdict event.Event
	if t.screen != nil {
		verdict = t.screen.Check(s, grad, t.flights[t.oldest].input.Factors, u.MaxGradient > 0, t.step)
	}
	for _, sh := range t.shards {
		sh.update(s, &sh.parts[t.oldest], u)
	}
	wait(s, verdict) // last, so that the host gives it while the update runs
	t.end(s)
	if input.WorthReporting(t.updates) {
		t.readMeters()
	}
	return nil
}

// nextUpdate counts a step, and returns its update.
func (t *Tables) nextUpdate(grad acc.Buffer[float32]) update {
	t.step++
	t.updates++
	u := update{
		Step: t.cfg.Optimizer.step(t.step, t.cfg.Seed), grad: grad, tables: t.rules,
		precision: t.format.precision, shards: t.allShards(), screen: t.screen,
	}
	if slices.ContainsFunc(t.cfg.Tables, isTracked) {
		u.stamp = t.stamp()
	}
	return u
}

// Release ends the oldest batch in flight with no update, whether or not it has had its Forward.
func (t *Tables) Release(s stream.Stream) error {
	if err := t.enterOn(s); err != nil {
		return err
	}
	defer t.mu.Unlock()
	if t.inFlight == 0 {
		return outOfOrder("Release needs a batch in flight")
	}
	if t.ranks != nil {
		t.ranks.release(s)
		return nil
	}
	if t.forwarded {
		t.stepped.order(s)
	} else {
		t.await(s)
	}
	for _, sh := range t.shards {
		wait(sh.on(s), sh.parts[t.oldest].Grouped)
	}
	t.end(s)
	return nil
}

// Lookup writes the output of b to out, for evaluation: no row changes, and none is written to
// the store on its account. No batch may be in flight.
func (t *Tables) Lookup(s stream.Stream, out acc.Buffer[float32], b Batch) error {
	if err := t.enterOn(s); err != nil {
		return err
	}
	defer t.mu.Unlock()
	if t.inFlight > 0 {
		return outOfOrder("Lookup needs no batch to be in flight; Prefetch, Forward and Release can evaluate behind one")
	}
	f := &t.flights[t.oldest]
	if err := cmp.Or(f.set(t.a, b, &t.cfg, t.format), f.checkOutput(t.a, "out", out)); err != nil {
		return err
	}
	if t.prefetch(s, t.oldest, b); t.ranks != nil {
		t.ranks.forward(s, out, false)
		t.ranks.release(s)
		return nil
	}
	t.await(s)
	if t.cfg.hidesUnseen() {
		for _, sh := range t.shards {
			sh.parts[t.oldest].HideUnseen(sh.on(s))
		}
	}
	t.forward(s, out)
	t.end(s)
	return nil
}

// enterOn locks the tables for a call on s, unless either is unfit for it.
func (t *Tables) enterOn(s stream.Stream) error {
	if s == nil || acc.Of(s) != t.a {
		return invalid("the stream is not of the accelerator that the tables were opened on")
	}
	if err := s.Err(); err != nil {
		return err
	}
	if err := t.enter(); err != nil {
		return err
	}
	if t.lost != nil {
		defer t.mu.Unlock()
	}
	return t.lost
}

// turn returns the index of the flight that comes the given number after the oldest.
func (t *Tables) turn(after int) int { return (t.oldest + after) % len(t.flights) }

func (t *Tables) checkGradient(call string, grad acc.Buffer[float32]) error {
	if !t.forwarded {
		return outOfOrder(call + " needs a Forward before it")
	}
	return t.flights[t.oldest].checkOutput(t.a, "grad", grad)
}

// prefetch checks a batch, routes it to the shards, and has them stage it.
func (t *Tables) prefetch(s stream.Stream, turn int, b Batch) {
	f := &t.flights[turn]
	f.ended.order(s)
	t.checked.order(s)
	t.checker.Check(s, &f.input, input.Raw{IDs: b.IDs, Offsets: b.Offsets, Weights: b.Weights, Features: f.sources})
	f.number = t.checker.Batches()
	t.inFlight++
	t.ids += int64(f.ids)
	if t.ranks != nil {
		t.ranks.prefetch(s, turn)
		return
	}

	bags, places := f.input.Bags, f.places
	if t.cfg.Pooling == None {
		bags.Offsets = acc.Buffer[int32]{}
	}
	if t.routed() {
		t.router.Route(s, &f.routed, bags)
	} else if t.cfg.Pooling == None {
		places = nil // the output is a plain gather
	}
	for i, sh := range t.shards {
		if t.routed() {
			bags = f.routed.Shards[i]
		}
		sh.receive(s, &sh.parts[turn], bags, places, t.format.maxWidth)
	}
	f.checked = markOf(s)
	for _, sh := range t.shards {
		p := &sh.parts[turn]
		sh.memory.Stage(&p.Batch, p.keys, sh.after(f.checked.event))
		p.bags.Slots = p.Slots
	}
	t.checked = f.checked
}

// await holds s until the oldest batch has passed its checks and its rows are ready.
func (t *Tables) await(s stream.Stream) {
	f := &t.flights[t.oldest]
	t.stepped.order(s)
	f.checked.order(s)
	if f.input.Verdict != nil {
		s.Wait(f.input.Verdict)
		t.history.note(f.number, t.step, t.checker)
	}
	for _, sh := range t.shards {
		wait(sh.on(s), sh.parts[t.oldest].Ready)
	}
}

// forward pools the oldest batch, which has been awaited. The shards' sums are added in the order of
// the shards, wherever they were computed.
func (t *Tables) forward(s stream.Stream, out acc.Buffer[float32]) {
	t.forwarded = true
	pool := func(sh *shard, s stream.Stream, out acc.Buffer[float32], add bool) {
		switch p := &sh.parts[t.oldest]; {
		case p.bags.Features.Len() == 0:
			pooling.Gather(s, out, p.rows(t.format.precision), p.Slots, t.format.maxWidth)
		case add:
			pooling.Add(s, out, p.rows(t.format.precision), p.bags)
		default:
			pooling.Sum(s, out, p.rows(t.format.precision), p.bags)
		}
	}
	t.join(s, out, pool)
}

// end retires the oldest batch from every shard.
func (t *Tables) end(s stream.Stream) {
	t.stepped = markOf(s)
	for _, sh := range t.shards {
		var next *tier.Batch
		if t.inFlight > 1 {
			next = &sh.parts[t.turn(1)].Batch
		}
		p := &sh.parts[t.oldest]
		sh.memory.Retire(&p.Batch, next, sh.after(t.stepped.event), p.trained)
	}
	t.land(t.stepped)
}

// land ends the oldest flight, whose memory is free from the given point on.
func (t *Tables) land(ended mark) {
	t.flights[t.oldest].ended = ended
	t.oldest, t.inFlight, t.forwarded = t.turn(1), t.inFlight-1, false
}
