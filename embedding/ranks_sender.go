package embedding

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/embedding/internal/exchange"
	"github.com/suri/suri/event"
	"github.com/suri/suri/internal/runtime/scratch"
	"github.com/suri/suri/kernels/pooling"
	"github.com/suri/suri/stream"
)

// A sender is the side of a rank that has its batches.
type sender struct {
	router   *exchange.Router
	outboxes [2]outbox // of the tables' flights
	stepped  mark      // its part of the last Forward, WeightGradients, Backward or Release is done
	step     int64

	// Words take the rows of the oldest batch, and then its terms.
	words, wordMemory acc.Buffer[float32]
}

// An outbox is a flight that has been routed.
type outbox struct {
	exchange.Routed
	*parcel
	requests acc.Buffer[exchange.Request]
	features scratch.Mirror[pooling.Feature]
}

// A parcel is what the sender leaves the owner's tasks for one batch. Unlike a flight, it is not reused.
type parcel struct {
	turn     int
	requests acc.Buffer[exchange.Request]
	marks    []exchange.Mark
	routed   event.Event // they are ready
	verdict  event.Event // under Fatal

	// The rest is the result of staging.
	staged   chan struct{}
	plan     *exchange.Plan
	unpacked event.Event
	refusal  error
}

func (sd *sender) free() {
	if sd.router != nil {
		sd.router.Free()
	}
	for i := range sd.outboxes {
		out := &sd.outboxes[i]
		out.Free()
		out.requests.Free()
		out.features.Free()
	}
	sd.wordMemory.Free()
}

// prefetch routes a flight that has been checked on s.
func (r *ranks) prefetch(s stream.Stream, turn int) {
	f, out := &r.t.flights[turn], &r.outboxes[turn]
	p := &parcel{turn: turn, verdict: f.input.Verdict, staged: make(chan struct{})}
	p.requests, _ = grow(r, s, &out.requests, f.ids)
	p.marks = r.router.Route(s, &out.Routed, p.requests, f.input.Bags, f.sources, f.places)
	f.checked = markOf(s)
	r.t.checked, p.routed, out.parcel = f.checked, f.checked.event, p

	earlier := r.tasks
	r.tasks = p.staged
	go func() {
		defer close(p.staged)
		<-earlier
		r.stage(p)
	}()
}

// forward pools the oldest batch, once the owners have answered. Its task goes ahead of that of a later
// Prefetch, which may be waiting for the other ranks' next batches.
func (r *ranks) forward(s stream.Stream, out acc.Buffer[float32], training bool) {
	t := r.t
	f, p := &t.flights[t.oldest], r.outboxes[t.oldest].parcel
	r.stepped.order(s)
	f.checked.order(s)
	words, grown := grow(r, s, &r.wordMemory, f.ids*exchange.TermWords(t.format.maxWidth))
	vacated := r.stepped.event
	if r.words = words; grown {
		vacated = s.Record()
	}
	answered, open := event.New()
	earlier, steps, done := r.tasks, r.steps, make(chan struct{})
	r.tasks, r.steps = done, done
	go func() {
		defer close(done)
		<-steps
		<-p.staged
		r.answer(p, words, vacated, training, open)
		<-earlier
	}()

	s.Wait(answered)
	if rows, bags := r.answers(s); t.cfg.Pooling == None {
		pooling.Gather(s, out, rows, bags.Slots, t.format.maxWidth)
	} else {
		pooling.Sum(s, out, rows, bags)
	}
	t.forwarded, r.stepped = true, markOf(s)
}

// answers returns the oldest batch as bags of the rows that the owners have sent.
func (r *ranks) answers(s stream.Stream) (pooling.Rows, pooling.Bags) {
	f, out, width := &r.t.flights[r.t.oldest], &r.outboxes[r.t.oldest], r.t.format.maxWidth
	rows := pooling.Rows{Lines: r.words, Stride: r.model.RowWords(width), Unit: exchange.Quad, Precision: r.t.format.precision}
	return rows, pooling.Bags{
		Slots: out.Slots, Weights: f.input.Factors, Offsets: f.input.Offsets, Features: out.features.Set(s, f.places), MaxWidth: width,
	}
}

func (r *ranks) weightGradients(s stream.Stream, dst, grad acc.Buffer[float32]) {
	r.stepped.order(s)
	rows, bags := r.answers(s)
	pooling.WeightGradients(s, dst, grad, rows, bags)
	r.stepped = markOf(s)
}

// backward hands the gradient to the owners. The caller's stream does not wait for their updates.
func (r *ranks) backward(s stream.Stream, grad acc.Buffer[float32]) {
	t := r.t
	out, terms := &r.outboxes[t.oldest], r.words
	r.stepped.order(s)
	r.step++
	if out.Pack(s, terms, grad); t.screen != nil {
		t.screen.Look(s, grad, t.flights[t.oldest].input.Factors, t.cfg.Optimizer.MaxGradient > 0, r.step)
	}
	r.stepped = markOf(s)
	p, packed := out.parcel, r.stepped.event
	judged, open := event.New()
	r.post(func() { open(r.update(p, terms, packed)) })
	if t.cfg.NonFinite == FailNonFinite {
		s.Wait(judged)
	}
	t.land(r.stepped)
}

func (r *ranks) release(s stream.Stream) {
	t := r.t
	r.stepped.order(s)
	t.flights[t.oldest].checked.order(s)
	p := r.outboxes[t.oldest].parcel
	released, open := event.New()
	r.post(func() { r.drop(p, open) })
	if !t.forwarded {
		s.Wait(released) // until then the requests are in use
	}
	r.stepped = markOf(s)
	t.land(r.stepped)
}
