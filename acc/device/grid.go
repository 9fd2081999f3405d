package device

import (
	"unsafe"

	"github.com/suri/suri/internal/runtime/thread"
)

// GridSum returns item(0) + ... + item(n-1) to one thread of the launch, in which ok is true. By then
// every call of item has ended, and that thread sees what they wrote:
//
//	if dot, ok := device.GridSum(t, len(x), func(i int) float64 { return x[i] * y[i] }); ok {
//		out[0] = dot
//	}
//
// It calls item once for each index, as a loop over [Thread.Grid] would, so launch it with acc.Over(n).
// The order of the sum depends on the kernel, the launch and the device alone, so a rerun gives the same bits.
//
// Every thread must call it, with the same n, outside all loops and branches. A kernel may have one
// GridSum, [GridReduce], [GridScanFunc] or loop over [Thread.BlocksInOrder]. It runs even in a launch of size zero.
func GridSum[T Number | ~complex64 | ~complex128](t *Thread, n int, item func(i int) T) (sum T, ok bool) {
	return GridReduce(t, n, 0, func(a, b T) T { return a + b }, item)
}

// GridReduce is [GridSum] with an operator, as for [WarpReduce], which combines the items in the order
// of their indices. It must leave every value unchanged by identity, which is the result of no items.
//
// It is fastest if op only adds each number in a to its counterpart in b, or takes their min, max, &, | or ^.
func GridReduce[T any](t *Thread, n int, identity T, op func(a, b T) T, item func(i int) T) (total T, ok bool) {
	own, done := reduceFields(t, n, identity, func(a, b T) T { return op(a, b) }, func(i int) T { return item(i) })
	if done {
		total = WarpReduce(t, own, op)
	} else {
		lo, hi := t.warpRun(n, t.Block(), t.NumBlocks())
		total = reduceItems(t, lo, hi, identity, op, item)
	}
	return reduceBlocks(t, reduceWarps(t, total, op), identity, op)
}

// reduceFields reduces t's share of a loop over t.Grid, if the compiler sees that the order does not matter
// to op. Go itself cannot see that. Like changes, it is an intrinsic that takes only function literals.
func reduceFields[T any](_ *Thread, _ int, identity T, _ func(a, b T) T, _ func(i int) T) (own T, done bool) {
	return identity, false
}

// reduceBlocks combines a value from each block, in whichever block is the last to bring its own.
func reduceBlocks[T any](t *Thread, v, identity T, op func(a, b T) T) (total T, ok bool) {
	partials := workspace[T](t, false)
	if t.FirstInBlock() {
		partials[t.Block()] = v
	}
	if !t.arrivesLast() {
		return identity, false
	}
	lo, hi := t.warpRun(t.NumBlocks(), 0, 1)
	return reduceWarps(t, reduceRun(t, lo, hi, identity, op, func(i int) T { return partials[i] }), op), t.FirstInBlock()
}

// GridScanFunc is a [GridReduce] that also calls visit for each index, with the items before it combined,
// and with those and its own. The calls are like the rounds of a loop over [Thread.Grid].
//
// It calls item more than once for each index, so that must have no side effects. visit may overwrite what only
// its own item reads. The thread that gets the total does not wait for other threads' visits.
func GridScanFunc[T any](t *Thread, n int, identity T, op func(a, b T) T, item func(i int) T,
	visit func(i int, before, through T),
) (total T, ok bool) {
	statuses := workspace[status[T]](t, true)
	for k := range t.BlocksInOrder(t.NumBlocks()) {
		lo, hi := t.warpRun(n, k, t.NumBlocks())
		inBlock, own := scanWarps(t, reduceItems(t, lo, hi, identity, op, item), identity, op)
		earlier := identity
		if t.Warp() == 0 {
			earlier = lookBack(t, statuses, k, own, identity, op)
		}
		earlier = shuffle(t, fromWarps(t, earlier), 0)
		scanRun(t, lo, hi, op(earlier, inBlock), identity, op, item, visit)
		total, ok = op(earlier, own), k == t.NumBlocks()-1 && t.FirstInBlock()
	}
	return total, ok
}

// A status is what one block of a scan tells the later ones.
type status[T any] struct {
	ready uint32
	value T
}

// lookBack returns to a warp the totals of the blocks before block k combined, given k's own.
//
// The blocks form groups of 32, those form groups of 32, and so on. Each block publishes the total of the
// largest group that ends with it, and reads at most 31 totals of each size. Unlike a chain of running
// totals, that combines them in the same way whatever the timing.
func lookBack[T any](t *Thread, statuses []status[T], k int, own, identity T, op func(a, b T) T) T {
	const levels, groupBits, group = 5, 5, 32 // a workspace has fewer than 2²⁵ slots
	earlier, published := identity, false
	for level := range levels {
		size := 1 << (level * groupBits)
		place := k >> (level * groupBits) % group
		if !published && place < group-1 {
			if published = true; t.FirstInWarp() {
				statuses[k].value = op(earlier, own)
				Publish(&statuses[k].ready, 1)
			}
		}
		if place == 0 {
			continue
		}
		sum := identity
		for j := range t.LanesAll(group) {
			v := identity
			if j < place {
				s := &statuses[k&^(size*group-1)+(j+1)*size-1]
				Await(t, &s.ready, 0)
				v = s.value
			}
			sum = op(sum, WarpReduce(t, v, op))
		}
		earlier = op(sum, earlier)
	}
	return earlier
}

const (
	// batchRounds is the rounds for which a GPU's warp loads before it combines any, if its values have
	// at most batchBytes.
	batchRounds, batchBytes = 8, 32

	// cpuStreams is the parts of its run that a CPU works on in turn, so that op need not wait for itself.
	cpuStreams = 4

	// cpuChunk is the items that a CPU tests at once for whether they matter.
	cpuChunk = 64
)

// warpRun returns the consecutive part of 0..n that falls to t's warp, in one of so many blocks.
func (t *Thread) warpRun(n, block, blocks int) (lo, hi int) {
	run := (max(n, 1)-1)/(blocks*t.warps()) + 1
	unit := t.WarpSize()
	if run > batchRounds*unit {
		unit *= batchRounds
	}
	run = (run + unit - 1) &^ (unit - 1)
	lo = max((block*t.warps()+t.Warp())*run, 0)
	return lo, min(lo+run, n)
}

// reduceItems is reduceRun, but on the CPU it skips each chunk in which no item alone changes the total: then they
// do not together. That is the usual case in a search for an extreme, and the test has no order, so it can use
// vectors. While it fails, it is made ever more seldom.
func reduceItems[T any](t *Thread, lo, hi int, identity T, op func(a, b T) T, item func(i int) T) T {
	if t.WarpSize() > 1 || unsafe.Sizeof(identity) > batchBytes {
		return reduceRun(t, lo, hi, identity, op, item)
	}
	total := identity
	for next, run := lo, cpuChunk; next < hi; {
		first, changed := next, uint32(1)
		if hi-first >= cpuChunk {
			changed = 0
			for k := range cpuChunk {
				changed |= changes(total, first+k, func(a, b T) T { return op(a, b) }, func(i int) T { return item(i) })
			}
		}
		if changed == 0 {
			next, run = first+cpuChunk, cpuChunk
		} else {
			next, run = min(first+run, hi), 4*run
			total = op(total, reduceRun(t, first, next, identity, op, item))
		}
	}
	return total
}

// changes returns 0 if op(total, item(i)) has the bits of total, op rounds nothing, and item has no side
// effects. Go itself cannot see the last two.
func changes[T any](_ T, _ int, _ func(a, b T) T, _ func(i int) T) uint32 { return 1 }

// reduceRun returns to a warp the items from lo to hi-1, combined in order.
func reduceRun[T any](t *Thread, lo, hi int, identity T, op func(a, b T) T, item func(i int) T) T {
	total, done := identity, 0
	switch batch := batchRounds * t.WarpSize(); {
	case unsafe.Sizeof(total) > batchBytes:
	case t.WarpSize() == 1:
		total, done = reduceStreams(lo, hi, identity, op, item)
	default:
		batches := max(hi-lo, 0) / batch
		for k := range batches {
			total = op(total, reduceBatch(t, lo+k*batch, op, item))
		}
		total, done = shuffle(t, total, 0), batches*batch
	}
	for first := lo + done; first < hi; first += t.WarpSize() {
		v := identity
		if i := first + t.Lane(); i < hi {
			v = item(i)
		}
		total = op(total, WarpReduce(t, v, op))
	}
	return total
}

// reduceStreams is reduceRun on the CPU, for all but the last few items. It also returns how many it took.
func reduceStreams[T any](lo, hi int, identity T, op func(a, b T) T, item func(i int) T) (total T, done int) {
	n := max(hi-lo, 0) / cpuStreams
	if n%256 == 0 { // the streams would fight over the same sets of the cache
		n = max(n-16, 0)
	}
	a, b, c, d, each := identity, identity, identity, identity, n
	for i := lo; i < lo+each; i++ {
		a, b, c, d = op(a, item(i)), op(b, item(i+each)), op(c, item(i+2*each)), op(d, item(i+3*each))
	}
	return op(op(a, b), op(c, d)), cpuStreams * each
}

// reduceBatch returns to a warp's first lane batchRounds rounds of items combined. Neighbouring lanes load
// neighbouring items, so each round needs a reduction of its own, but those share their shuffles: each of the
// first three steps halves the values that a lane holds, and leaves lane l with a part of round l%8.
func reduceBatch[T any](t *Thread, first int, op func(a, b T) T, item func(i int) T) T {
	var v [batchRounds]T
	for round := range v {
		v[round] = item(first + round*t.WarpSize() + t.Lane())
	}
	low := joinLanes(t, 2, joinLanes(t, 1, v[0], v[1], op), joinLanes(t, 1, v[2], v[3], op), op)
	high := joinLanes(t, 2, joinLanes(t, 1, v[4], v[5], op), joinLanes(t, 1, v[6], v[7], op), op)
	part := joinLanes(t, 4, low, high, op)
	for step := 3; step < maxWarpSteps; step++ { // which completes the rounds
		if 1<<step < t.WarpSize() {
			part = op(part, shuffle(t, part, t.Lane()^1<<step))
		}
	}
	for step := range 3 {
		part = op(part, shuffle(t, part, t.Lane()^1<<step))
	}
	return part
}

// scanRun has a warp visit the items from lo to hi-1, which come after those that made start.
func scanRun[T any](t *Thread, lo, hi int, start, identity T, op func(a, b T) T, item func(i int) T, visit func(i int, before, through T)) {
	for first := lo; first < hi; first += t.WarpSize() {
		i, v := first+t.Lane(), identity
		if i < hi {
			v = item(i)
		}
		through := op(start, scanLanes(t, t.WarpSize(), v, op))
		before := shuffle(t, through, t.Lane()-1)
		if t.FirstInWarp() {
			before = start
		}
		if i < hi {
			visit(i, before, through)
		}
		start = shuffle(t, through, t.WarpSize()-1)
	}
}

// workspace returns an element for each block, which all blocks see. In a scan they start as zero.
func workspace[T any](t *Thread, _ bool) []T { return *(*[]T)(t.state().Workspace()) }

// arrivesLast is a barrier that reports whether all other blocks have passed it. If so, t sees what they
// wrote before it.
func (t *Thread) arrivesLast() bool {
	t.Sync()
	var arrivals uint64
	if t.FirstInBlock() {
		arrivals = uint64(t.state().Arrive())
	}
	return exchange(t, thread.BlockBarrier, arrivals, 0) == uint64(t.NumBlocks())
}
