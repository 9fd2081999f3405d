package segmented

import (
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels/internal/call"
	"github.com/suri/suri/kernels/internal/order"
)

// A transfer takes pairs through a stage: from two spans of src, one after the other, to consecutive places.
type transfer[W call.Word] struct {
	job   sorting[W]
	src   pairs[W] // without Values, their positions travel
	a, b  span
	to    span
	toDst span // the part of to that is in job.Dst. The rest is in job.Spare
}

// eachSource calls visit for those of a and b that have items, with the place on the stage at which each begins.
func (x transfer[W]) eachSource(visit func(from span, at uint32)) {
	for side := range 2 {
		from, at := x.a, uint32(0)
		if side == 1 {
			from, at = x.b, x.a.len()
		}
		if from.len() > 0 {
			visit(from, at)
		}
	}
}

// eachTarget is likewise for the places before, in and after toDst.
func (x transfer[W]) eachTarget(visit func(out pairs[W], to span, at uint32)) {
	for side := range 3 {
		out, to := x.job.Spare, span{x.to.start, x.toDst.start}
		switch side {
		case 1:
			out, to = x.job.Dst, x.toDst
		case 2:
			to = span{x.toDst.end, x.to.end}
		}
		if to.len() > 0 {
			visit(out, to, to.start-x.to.start)
		}
	}
}

// eachPlace calls visit for t's share of the places on the stage. It goes on past the last item, without a branch.
func (x transfer[W]) eachPlace(t *device.Thread, visit func(slot int, i uint32)) {
	for slot, i := range t.Slots(tileItems) {
		visit(slot, uint32(i))
	}
}

// window returns the elements of a span's items, of which each has width. The loops below touch global memory
// only through one, so that the test whether a place is in the span is also the index check.
func window[T any](xs []T, s span, width uint32) []T { return xs[s.start*width:][:s.len()*width] }

// load puts the keys on the stage. It ends with a barrier.
func (x transfer[W]) load(t *device.Thread, s stage[W]) {
	s.forget(t)
	x.eachSource(func(from span, at uint32) {
		keys := window(x.src.Keys, from, 1)
		x.eachPlace(t, func(slot int, i uint32) { // alone, all the loads are in flight
			if int(i-at) < len(keys) {
				s.ownKeys[slot] = keys[i-at]
			}
		})
	})
	x.eachPlace(t, func(slot int, i uint32) { s.set(i, order.Encode(x.job.Masks, s.ownKeys[slot]), i) })
	t.Sync()
}

// store writes the keys in the order that they have on the stage, and fetches each one's value from its origin.
// It ends with a barrier.
func (x transfer[W]) store(t *device.Thread, s stage[W]) {
	x.eachTarget(func(out pairs[W], to span, at uint32) {
		keys := window(out.Keys, to, 1)
		x.eachPlace(t, func(_ int, i uint32) {
			if key := order.Decode(x.job.Masks, s.key(i)); int(i-at) < len(keys) {
				keys[i-at] = key
			}
		})
	})
	width := x.job.ValueWords
	for word := range width {
		x.fetchValues(t, s, word)
		t.Sync() // values may be where others are going
		x.eachTarget(func(out pairs[W], to span, at uint32) {
			values := window(out.Values, to, width)
			x.eachPlace(t, func(slot int, i uint32) {
				if j := (i-at)*width + word; int(j) < len(values) {
					values[j] = s.own[slot]
				}
			})
		})
	}
	t.Sync()
}

// fetchValues puts one word of each place's value in s.own. Positions only ever come from a.
func (x transfer[W]) fetchValues(t *device.Thread, s stage[W], word uint32) {
	width := x.job.ValueWords
	if len(x.src.Values) == 0 {
		x.eachPlace(t, func(slot int, i uint32) { s.own[slot] = (x.a.start + s.origin(i)) * (1 - word) })
		return
	}
	s.forget(t)
	x.eachSource(func(from span, at uint32) {
		values := window(x.src.Values, from, width)
		x.eachPlace(t, func(slot int, i uint32) {
			if j := (s.origin(i)-at)*width + word; int(j) < len(values) {
				s.own[slot] = values[j]
			}
		})
	})
}
