package kernels

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels/internal/call"
	"github.com/suri/suri/stream"
)

// An Op is a way to reduce many numbers to one.
type Op int

// Min and Max treat NaN as Go's min and max do. Of no numbers they give the greatest and the least
// value of the type, which for floats are the infinities.
const (
	Sum Op = iota
	Min
	Max
)

const (
	reduceTileCPU = 256
	reduceTileGPU = 8 * blockThreads

	reducePart     = 16 << 10 // the items behind one partial result, until there are maxReduceParts
	maxReduceParts = 4096
)

// Reduce sets dst[0] to the sum, the least or the greatest of src. To reduce a function of the
// input, or with an operator of your own, see [device.GridReduce].
//
// Integers wrap. Floats are added in an order that is fixed for each executor.
func Reduce[T Number](s stream.Stream, w *Scratch, dst, src acc.Buffer[T], op Op, opts ...Option) {
	o := call.Merge(opts)
	if call.Refused(s, "reduce", w.check(), o.Check(src.Len()), call.CheckLen("dst", dst.Len(), 1), call.CheckOp(int(op))) {
		return
	}
	if parts := min(ceilDiv(src.Len(), reducePart), maxReduceParts); parts > 1 {
		partials := call.Take[T](w.begin(s), parts)
		launchReduceParts(s, acc.Blocks(parts), partials, src, o.Count, op)
		src, o = partials, call.Options{}
	}
	launchReduceParts(s, acc.Blocks(1), dst, src, o.Count, op)
}

//suri:kernel
func reduceParts[T Number](t *device.Thread, partials, src []T, count []int32, op Op) {
	MapReduce(t, partials, call.LiveItems(t, count, len(src)), op, func(i int) T { return src[i] })
}

// MapReduce is a reduction with a map step, to be called from a kernel of your own, which compiles
// item into it. It reduces item(0) to item(n-1) into len(partials) partial results; [Reduce] then
// makes those one. Launch the kernel with acc.Blocks(len(partials)): a few thousand suit a GPU.
// [device.GridReduce] does both steps in one launch.
//
// Every thread must call it, outside loops and branches.
func MapReduce[T Number](t *device.Thread, partials []T, n int, op Op, item func(i int) T) {
	tile := t.Tune(reduceTileCPU, reduceTileGPU)
	loaded, columns := device.Private[T](t, tile), device.Private[T](t, tile)
	share := ceilDiv(ceilDiv(n, tile), max(len(partials), 1)) * tile
	for part := range t.Blocks(len(partials)) {
		// Each place in a tile has its own result, so the CPU vectorises without reordering.
		for slot := range t.Slots(tile) {
			columns[slot] = identity[T](op)
		}
		for first := part * share; first < min(n, (part+1)*share); first += tile {
			size := narrow(min(tile, n-first))
			for slot, i := range t.Slots(min(tile, size)) { // a loop of its own keeps all the loads in flight
				loaded[slot] = item(first + i)
			}
			for slot := range t.Slots(min(tile, size)) {
				columns[slot] = combine(op, columns[slot], loaded[slot])
			}
		}
		if result := foldBlock(t, tile, op, columns); t.FirstInBlock() {
			partials[part] = result
		}
	}
}

func identity[T Number](op Op) T {
	least, greatest := extremes[T]()
	switch op {
	case Min:
		return greatest
	case Max:
		return least
	default:
		return 0
	}
}

func combine[T Number](op Op, a, b T) T {
	switch op {
	case Min:
		return min(a, b)
	case Max:
		return max(a, b)
	default:
		return a + b
	}
}

// foldBlock returns the reduction of a whole tile of values.
func foldBlock[T Number](t *device.Thread, tile int, op Op, values []T) T {
	result := identity[T](op)
	for slot := range t.Slots(tile) {
		result = combine(op, result, values[slot])
	}
	switch op {
	case Min:
		return device.BlockMin(t, result)
	case Max:
		return device.BlockMax(t, result)
	default:
		return device.BlockSum(t, result)
	}
}
