package segmented

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/kernels/internal/call"
	"github.com/suri/suri/stream"
)

// ReduceByKey is [Reduce] for the runs of equal keys that adjoin. It sets count[0] to their number, and
// writes each run's key and result to the front of dstKeys and dstValues, which are as long as keys.
// The rest of them is left alone, and dstKeys is optional. The outputs may overlap the inputs.
//
// Keys are equal if their bits are. To have one run for each key, sort them first with [kernels.SortPairs].
// Here [kernels.First] counts items.
func ReduceByKey[K, T kernels.Number](s stream.Stream, w *kernels.Scratch, dstKeys acc.Buffer[K], dstValues acc.Buffer[T], count acc.Buffer[int32],
	keys acc.Buffer[K], values acc.Buffer[T], op kernels.Op, opts ...kernels.Option,
) {
	o, n := call.Merge(opts), keys.Len()
	if call.Refused(s, "reduce by key", checkScratch(w), o.Check(n), call.CheckOptionalLen("dstKeys", dstKeys.Len(), n),
		call.CheckLen("dstValues", dstValues.Len(), n), call.CheckLen("count", count.Len(), 1), call.CheckLen("values", values.Len(), n),
		call.CheckOp(int(op)), call.CheckOutputs(call.Out("dstKeys", dstKeys), call.Out("dstValues", dstValues), call.Out("count", count))) {
		return
	}
	if c := begin(s, w); call.SizeOf[K]() == 4 {
		byKey(c, acc.Cast[uint32](dstKeys), dstValues, count, acc.Cast[uint32](keys), values, o.Count, op)
	} else {
		byKey(c, acc.Cast[uint64](dstKeys), dstValues, count, acc.Cast[uint64](keys), values, o.Count, op)
	}
}

func byKey[W call.Word, T kernels.Number](c *call.Call, dstKeys acc.Buffer[W], dstValues acc.Buffer[T], count acc.Buffer[int32],
	keys acc.Buffer[W], values acc.Buffer[T], live acc.Buffer[int32], op kernels.Op,
) {
	switch float, wide := isFloat[T](), call.SizeOf[T]() == 8; {
	case float && wide:
		byKeyAs[float64](c, dstKeys, dstValues, count, keys, values, live, op)
	case float:
		byKeyAs[float32](c, dstKeys, dstValues, count, keys, values, live, op)
	case wide:
		byKeyAs[uint64](c, dstKeys, dstValues, count, keys, values, live, op)
	default:
		byKeyAs[uint32](c, dstKeys, dstValues, count, keys, values, live, op)
	}
}

// byKeyAs reads the items once. A warp reduces the runs in each part of them, before anything says where
// the results belong, so they wait at the front of that part's room in the Scratch.
func byKeyAs[T number, W call.Word, V kernels.Number](c *call.Call, dstKeys acc.Buffer[W], dstValues acc.Buffer[V], count acc.Buffer[int32],
	keys acc.Buffer[W], values acc.Buffer[V], live acc.Buffer[int32], op kernels.Op,
) {
	n, o := keys.Len(), operatorFor[T, V](op)
	step := warpStep(c, n, maxReduceParts)
	parts := ceilDiv(n, step)
	waiting, tallies := keyedBuffers[W, T]{call.Take[W](c, dstKeys.Len()), call.Take[T](c, n)}, call.Take[tally[T]](c, parts+1)
	g := acc.Warps(max(parts, 1)).Cost(2 * step) // even without items, live is checked
	launchReduceRuns(c.Stream, g, waiting, tallies, keyedBuffers[W, T]{keys, acc.Cast[T](values)}, live, step, o)
	launchScanTallies(c.Stream, acc.Over(parts), tallies, count, o)
	launchPlaceRuns(c.Stream, g, keyedBuffers[W, T]{dstKeys, acc.Cast[T](dstValues)}, waiting, tallies, step, o)
}

// keyed are values and their keys, which an output may be without.
type keyed[W call.Word, T number] struct {
	Keys   []W
	Values []T
}

// A tally is what some consecutive items come to.
type tally[T number] struct {
	Runs int32 // that end among them
	Open T     // the reduction of the items after those
}

func (o operator[T]) join(a, b tally[T]) tally[T] {
	if b.Runs == 0 {
		b.Open = o.combine(a.Open, b.Open)
	}
	return tally[T]{a.Runs + b.Runs, b.Open}
}

// A lane goes through a group of so many consecutive items by itself.
const (
	groupCPU = 32
	groupGPU = 8
)

// reduceRuns reduces what each part has of the runs that end in it, and leaves the part's tally.
//
//suri:kernel
func reduceRuns[W call.Word, T number](t *device.Thread, waiting keyed[W, T], tallies []tally[T], src keyed[W, T], live []int32, step int, op operator[T]) {
	src.Keys = src.Keys[:call.LiveItems(t, live, len(src.Keys))]
	size := t.Tune(groupCPU, groupGPU)
	op.specialise(func(op operator[T]) {
		none := tally[T]{Open: op.none()}
		for part := range t.Warps(len(tallies) - 1) {
			sofar, lo := none, part*step
			for group := range t.LanesAll(ceilDiv(min(step, len(src.Keys)-lo), size)) {
				first := lo + group*size
				if t.WarpSize() > 1 {
					before, _ := device.WarpScanFunc(t, src.walk(t, first, op, none, func(W, tally[T]) {}), none, op.join)
					sofar = op.join(sofar, before)
				}
				sofar = src.walk(t, first, op, sofar, func(key W, at tally[T]) {
					if waiting.Values[lo+int(at.Runs)] = at.Open; len(waiting.Keys) > 0 {
						waiting.Keys[lo+int(at.Runs)] = key
					}
				})
				sofar = tally[T]{device.Shuffle(t, sofar.Runs, t.WarpSize()-1), device.Shuffle(t, sofar.Open, t.WarpSize()-1)}
			}
			if t.FirstInWarp() {
				tallies[part] = sofar
			}
		}
	})
}

// walk adds the group from first on to a tally, and calls ended at the last item of each run.
func (x keyed[W, T]) walk(t *device.Thread, first int, op operator[T], sofar tally[T], ended func(key W, at tally[T])) tally[T] {
	take := func(key W, value T, last bool) {
		if sofar.Open = op.combine(sofar.Open, value); last {
			ended(key, sofar)
			sofar = tally[T]{sofar.Runs + 1, op.none()}
		}
	}
	switch n := len(x.Keys); {
	case first+t.Tune(groupCPU, groupGPU) >= n:
		for i := first; i < n; i++ {
			take(x.Keys[i], x.Values[i], i == n-1 || x.Keys[i] != x.Keys[i+1])
		}
	case t.WarpSize() > 1: // a few wide loads
		keys, values, next := device.Load[[groupGPU]W](x.Keys, first), device.Load[[groupGPU]T](x.Values, first), x.Keys[first+groupGPU]
		for i := range groupGPU - 1 {
			take(keys[i], values[i], keys[i] != keys[i+1])
		}
		take(keys[groupGPU-1], values[groupGPU-1], keys[groupGPU-1] != next)
	default: // vectors, unless a run ends
		keys, values := x.Keys[first:][:groupCPU+1], x.Values[first:][:groupCPU]
		var differ W
		for i := range groupCPU {
			differ |= keys[i] ^ keys[i+1]
		}
		if differ == 0 {
			return op.join(sofar, tally[T]{Open: op.fold(t, values)})
		}
		for i, value := range values {
			take(keys[i], value, keys[i] != keys[i+1])
		}
	}
	return sofar
}

// scanTallies replaces each part's tally by that of all the earlier parts, and appends that of all.
//
//suri:kernel
func scanTallies[T number](t *device.Thread, tallies []tally[T], count []int32, op operator[T]) {
	parts := len(tallies) - 1
	total, ok := device.GridScanFunc(t, parts, tally[T]{Open: op.none()}, op.join,
		func(part int) tally[T] { return tallies[part] }, func(part int, before, _ tally[T]) { tallies[part] = before })
	if ok {
		tallies[parts], count[0] = total, total.Runs
	}
}

// placeRuns moves each part's results to dst, and completes the first.
//
//suri:kernel
func placeRuns[W call.Word, T number](t *device.Thread, dst, waiting keyed[W, T], before []tally[T], step int, op operator[T]) {
	for part := range t.Warps(len(before) - 1) {
		from, to, runs := part*step, int(before[part].Runs), int(before[part+1].Runs-before[part].Runs)
		for i := range t.Lanes(runs) {
			if dst.Values[to+i] = waiting.Values[from+i]; len(dst.Keys) > 0 {
				dst.Keys[to+i] = waiting.Keys[from+i]
			}
		}
		if runs > 0 && t.FirstInWarp() {
			dst.Values[to] = op.combine(before[part].Open, waiting.Values[from])
		}
	}
}
