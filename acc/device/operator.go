package device

import (
	"encoding/binary"
	"unsafe"

	"github.com/suri/suri/internal/runtime/thread"
)

// maxWarpSteps is the doublings that lead to the widest warp.
const maxWarpSteps = 6

// WarpReduce returns to every lane of the warp their values combined by op, in the order of the lanes.
//
// Here and in the other functions that take one, op must be associative, but need not be commutative.
// It has no side effects, and holds no barrier or collective. T is a number or a boolean, or an array
// or struct of them.
func WarpReduce[T any](t *Thread, v T, op func(a, b T) T) T {
	for step := range maxWarpSteps {
		if 1<<step < t.WarpSize() {
			v = joinLanes(t, 1<<step, v, v, op)
		}
	}
	return v
}

// BlockReduce is [WarpReduce] for the threads of a block.
func BlockReduce[T any](t *Thread, v T, op func(a, b T) T) T {
	return reduceWarps(t, WarpReduce(t, v, op), op)
}

// WarpScanFunc is [WarpScan] with an operator, as for [WarpReduce]. The first lane gets identity, which
// op must leave every value unchanged by.
func WarpScanFunc[T any](t *Thread, v, identity T, op func(a, b T) T) (before, total T) {
	through := scanLanes(t, t.WarpSize(), v, op)
	if before = shuffle(t, through, t.Lane()-1); t.FirstInWarp() {
		before = identity
	}
	return before, shuffle(t, through, t.WarpSize()-1)
}

// BlockScanFunc is [WarpScanFunc] for the threads of a block.
func BlockScanFunc[T any](t *Thread, v, identity T, op func(a, b T) T) (before, total T) {
	inWarp, warp := WarpScanFunc(t, v, identity, op)
	before, total = scanWarps(t, warp, identity, op)
	return op(before, inWarp), total
}

// joinLanes is a step of two reductions at once, between lanes that are d apart. The lower lane gets
// the two values of x combined, and the upper lane those of y.
func joinLanes[T any](t *Thread, d int, x, y T, op func(a, b T) T) T {
	lower, sent := t.Lane()&d == 0, x
	if lower {
		sent = y
	}
	if got := shuffle(t, sent, t.Lane()^d); lower {
		y = got
	} else {
		x = got
	}
	return op(x, y)
}

// scanLanes returns to each of the first n lanes the values up to and including its own, combined.
func scanLanes[T any](t *Thread, n int, v T, op func(a, b T) T) T {
	for step := range maxWarpSteps {
		if d := 1 << step; d < n {
			if lower := shuffle(t, v, t.Lane()-d); t.Lane() >= d {
				v = op(lower, v)
			}
		}
	}
	return v
}

func (t *Thread) warps() int { return t.BlockSize() / t.WarpSize() }

// reduceWarps is BlockReduce for a value that is the same in all lanes of a warp.
func reduceWarps[T any](t *Thread, v T, op func(a, b T) T) T {
	return shuffle(t, scanLanes(t, t.warps(), fromWarps(t, v), op), t.warps()-1)
}

// scanWarps is likewise BlockScanFunc, with each warp counted once.
func scanWarps[T any](t *Thread, v, identity T, op func(a, b T) T) (before, total T) {
	through := scanLanes(t, t.warps(), fromWarps(t, v), op)
	if before = shuffle(t, through, t.Warp()-1); t.Warp() == 0 {
		before = identity
	}
	return before, shuffle(t, through, t.warps()-1)
}

// shuffle is Shuffle for any plain data.
func shuffle[T any](t *Thread, v T, lane int) T {
	return exchange(t, thread.WarpExchange, v, lane&(t.WarpSize()-1))
}

// fromWarps gives lane w of every warp the v of warp w's last lane. The lanes beyond the last warp keep
// their own. It is a barrier.
func fromWarps[T any](t *Thread, v T) T {
	source := t.Index()
	if t.Lane() < t.warps() {
		source = (t.Lane()+1)*t.WarpSize() - 1
	}
	return exchange(t, thread.BlockBarrier, v, source)
}

// exchange returns the v of another member of the group, which it fetches a word at a time.
func exchange[T any](t *Thread, scope thread.Scope, v T, member int) T {
	if !t.state().Simulated() {
		return v
	}
	for rest := unsafe.Slice((*byte)(unsafe.Pointer(&v)), unsafe.Sizeof(v)); len(rest) > 0; {
		var word [8]byte
		copy(word[:], rest)
		request := thread.Value{A: binary.NativeEndian.Uint64(word[:]), B: uint64(member)}
		binary.NativeEndian.PutUint64(word[:], t.meet(scope, request, fetch).B)
		rest = rest[copy(rest, word[:]):]
	}
	return v
}

// fetch replaces each B by the A of the member that it names.
func fetch(all []thread.Value) {
	for i := range all {
		all[i].B = all[all[i].B].A
	}
}
