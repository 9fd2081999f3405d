package pooling

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/stream"
)

// A Feature is a run of bags of one width, and says where their sums lie in the output.
type Feature struct {
	FirstBag int
	Width    int
	Base     int // the index in the output of the first bag's sum
	Stride   int // the distance from one bag's sum to the next
}

// Bags are lists of rows to sum. Bag b is the positions from Offsets[b] to Offsets[b+1].
type Bags struct {
	Slots    acc.Buffer[int64]   // the row at each position; a negative slot counts as zeros
	Weights  acc.Buffer[float32] // optional: the factor that each position's row is multiplied by
	Offsets  acc.Buffer[int32]   // if empty, each position is a bag
	Features acc.Buffer[Feature] // in order of FirstBag, from 0
	MaxWidth int                 // that of the widest feature
}

type bags struct {
	slots    []int64
	factors  []float32
	offsets  []int32
	features []Feature
	count    int
	maxWidth int
}

func (b Bags) bind() bagsBuffers {
	count := b.Offsets.Len() - 1
	if count < 0 {
		count = b.Slots.Len()
	}
	return bagsBuffers{slots: b.Slots, factors: b.Weights, offsets: b.Offsets, features: b.Features, count: count, maxWidth: b.MaxWidth}
}

// meanLength returns the positions in an average bag.
func (b bagsBuffers) meanLength() int { return b.slots.Len()/max(b.count, 1) + 1 }

// positions returns the bounds of a bag.
func (b bags) positions(bag int) (lo, hi int) {
	if len(b.offsets) == 0 {
		return bag, bag + 1
	}
	return int(b.offsets[bag]), int(b.offsets[bag+1])
}

// output returns where the sum of a bag starts, and its width.
func (b bags) output(bag int) (first, width int) {
	f := b.features[lastAtMost(len(b.features), func(i int) bool { return b.features[i].FirstBag <= bag })]
	return f.Base + (bag-f.FirstBag)*f.Stride, f.Width
}

// lastAtMost returns the last index below n at which atMost holds. It must hold up to there, from 0.
func lastAtMost(n int, atMost func(i int) bool) int {
	lo := 0
	for n > 1 {
		if atMost(lo + n/2) {
			lo += n / 2
		}
		n -= n / 2
	}
	return lo
}

// factorAt returns an optional factor.
func factorAt(factors []float32, j int) float32 {
	if len(factors) == 0 {
		return 1
	}
	return factors[j]
}

// Sum writes the sum of each bag to its place in out. An empty bag gives zeros.
func Sum(s stream.Stream, out acc.Buffer[float32], r Rows, b Bags) { sum(s, out, r, b, false) }

// Add is like [Sum], but adds each sum to what out holds.
func Add(s stream.Stream, out acc.Buffer[float32], r Rows, b Bags) { sum(s, out, r, b, true) }

func sum(s stream.Stream, out acc.Buffer[float32], r Rows, b Bags, add bool) {
	if !r.check(s, weightWords(b.MaxWidth, r.half())) {
		return
	}
	in := b.bind()
	grid := tileGrid(s, in.count, b.MaxWidth, in.meanLength())
	if r.half() {
		launchSumBags(s, grid, out, view[device.Float16](r), in, add)
	} else {
		launchSumBags(s, grid, out, view[float32](r), in, add)
	}
}

//suri:kernel
func sumBags[W element](t *device.Thread, out []float32, r rows[W], b bags, add bool) {
	var sum, old tile
	for bag, c := range t.Grid2(b.count, tileCount(t, b.maxWidth)) {
		lo, hi := b.positions(bag)
		first, width := b.output(bag)
		column, n := tileAt(t, c, width)
		if n <= 0 || add && lo == hi {
			continue
		}
		zero(t, &sum, n)
		addTerms(t, &sum, lo, hi, maxDepth, func(j int) (float32, []W) {
			r.prefetch(t, b.slots, j, column, n)
			if b.slots[j] < 0 {
				return 0, nil
			}
			return factorAt(b.factors, j), r.at(t, b.slots[j], column, n)
		})
		dst := out[first+column : first+column+n]
		if add {
			load(t, &old, dst)
			for k := range used(t, n) {
				sum[k] += old[k]
			}
		}
		store(t, dst, &sum)
	}
}

// Gather writes the first width weights of row slots[i] to row i of out, or zeros for a negative
// slot. It gives what [Sum] gives for bags of one, faster.
func Gather(s stream.Stream, out acc.Buffer[float32], r Rows, slots acc.Buffer[int64], width int) {
	if !r.check(s, weightWords(width, r.half())) {
		return
	}
	if out.Len() != slots.Len()*width {
		fail(s, "the output has %d elements, but %d rows of %d need %d", out.Len(), slots.Len(), width, slots.Len()*width)
		return
	}
	grid := tileGrid(s, (slots.Len()+maxDepth-1)/maxDepth, width, maxDepth)
	if r.half() {
		launchGatherRows(s, grid, out, view[device.Float16](r), slots, width)
	} else {
		launchGatherRows(s, grid, out, view[float32](r), slots, width)
	}
}

//suri:kernel
func gatherRows[W element](t *device.Thread, out []float32, r rows[W], slots []int64, width int) {
	var loaded [maxDepth]tile
	depth := t.Tune(1, maxDepth)
	for group, c := range t.Grid2((len(slots)+depth-1)/depth, tileCount(t, width)) {
		column, n := tileAt(t, c, width)
		for u := range depth {
			if i := group*depth + u; i < len(slots) && slots[i] >= 0 {
				r.prefetch(t, slots, i, column, n)
				load(t, &loaded[u], r.at(t, slots[i], column, n))
			} else {
				zero(t, &loaded[u], n)
			}
		}
		for u := range depth {
			if i := group*depth + u; i < len(slots) {
				// Adding zero turns -0 into 0, as a sum does.
				fill(t, out[i*width+column:i*width+column+n], func(k int) float32 { return loaded[u][k] + 0 })
			}
		}
	}
}

// WeightGradients sets dst[j], for each position j in a bag, to the gradient of Weights[j]: the dot
// product of its row with the bag's part of grad, which has the shape of the output.
func WeightGradients(s stream.Stream, dst, grad acc.Buffer[float32], r Rows, b Bags) {
	if !r.check(s, weightWords(b.MaxWidth, r.half())) {
		return
	}
	in := b.bind()
	grid := acc.Warps(in.count).Cost(in.meanLength() * b.MaxWidth)
	if r.half() {
		launchDotBags(s, grid, dst, grad, view[device.Float16](r), in)
	} else {
		launchDotBags(s, grid, dst, grad, view[float32](r), in)
	}
}

//suri:kernel
func dotBags[W element](t *device.Thread, dst, grad []float32, r rows[W], b bags) {
	var g, w tile
	for bag := range t.Warps(b.count) {
		lo, hi := b.positions(bag)
		first, width := b.output(bag)
		for j := lo; j < hi; j++ {
			var sum float32
			for c := range t.Lanes(tileCount(t, width)) {
				if column, n := tileAt(t, c, width); b.slots[j] >= 0 {
					load(t, &g, grad[first+column:first+column+n])
					load(t, &w, r.at(t, b.slots[j], column, n))
					sum += sumOf(t, n, func(k int) float32 { return g[k] * w[k] })
				}
			}
			if sum = device.WarpSum(t, sum); t.FirstInWarp() {
				dst[j] = sum
			}
		}
	}
}
