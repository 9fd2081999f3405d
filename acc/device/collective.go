package device

import (
	"math"

	"github.com/suri/suri/internal/runtime/thread"
)

// BlockSum returns to every thread of the block the sum of their values.
// Like every block collective, it is also a barrier, and all the block's threads must reach it.
func BlockSum[T Number](t *Thread, v T) T { return reduce(t, thread.BlockBarrier, v, add) }

// BlockMin returns to every thread of the block the least of their values, as min would.
func BlockMin[T Number](t *Thread, v T) T { return reduce(t, thread.BlockBarrier, v, least) }

// BlockMax returns to every thread of the block the greatest of their values, as max would.
func BlockMax[T Number](t *Thread, v T) T { return reduce(t, thread.BlockBarrier, v, greatest) }

// BlockScan returns the sum of the values of the threads before t in its block, and the sum of all.
func BlockScan[T Number](t *Thread, v T) (before, total T) { return scan(t, thread.BlockBarrier, v) }

// WarpSum returns to every lane of the warp the sum of their values. All the warp's lanes must
// reach a warp collective. It passes values and orders no memory: that takes [Thread.SyncWarp].
func WarpSum[T Number](t *Thread, v T) T { return reduce(t, thread.WarpExchange, v, add) }

// WarpMin returns to every lane of the warp the least of their values, as min would.
func WarpMin[T Number](t *Thread, v T) T { return reduce(t, thread.WarpExchange, v, least) }

// WarpMax returns to every lane of the warp the greatest of their values, as max would.
func WarpMax[T Number](t *Thread, v T) T { return reduce(t, thread.WarpExchange, v, greatest) }

// WarpScan returns the sum of the values of the lanes before t in its warp, and the sum of all.
func WarpScan[T Number](t *Thread, v T) (before, total T) { return scan(t, thread.WarpExchange, v) }

// WarpArgMin returns to every lane the least of their values and the index that came with it.
// The lowest index wins a tie.
func WarpArgMin[T Number](t *Thread, v T, index int) (T, int) {
	best := WarpMin(t, v)
	return best, lowestIndex(t, v, best, index)
}

// WarpArgMax is [WarpArgMin] for the greatest value.
func WarpArgMax[T Number](t *Thread, v T, index int) (T, int) {
	best := WarpMax(t, v)
	return best, lowestIndex(t, v, best, index)
}

func lowestIndex[T Number](t *Thread, v, best T, index int) int {
	if v < best || v > best || IsNaN(best) && !IsNaN(v) {
		index = math.MaxInt
	}
	return WarpMin(t, index)
}

// Ballot returns to every lane a mask with bit i set if lane i passed true.
func Ballot(t *Thread, vote bool) uint64 {
	var bit uint64
	if vote {
		bit = 1 << t.Lane()
	}
	return reduce(t, thread.WarpExchange, bit, add)
}

// Match returns a mask of the lanes whose value equals this lane's.
func Match[T Integer](t *Thread, v T) uint64 {
	return t.meet(thread.WarpExchange, thread.Value{A: pack(v), B: 1 << t.Lane()}, func(all []thread.Value) {
		for i := range all {
			for j := range all {
				if all[j].A == all[i].A {
					all[i].B |= 1 << j
				}
			}
		}
	}).B
}

// Shuffle returns the value that another lane passed. The lane is taken modulo the warp size, so
// t.Lane()-1 and t.Lane()^1 are always valid.
func Shuffle[T Number](t *Thread, v T, lane int) T {
	if !t.state().Simulated() {
		return v
	}
	request := thread.Value{A: pack(v), B: uint64(lane & (t.WarpSize() - 1))}
	return unpack[T](t.meet(thread.WarpExchange, request, fetch).B)
}

func add[T Number](a, b T) T      { return a + b }
func least[T Number](a, b T) T    { return min(a, b) }
func greatest[T Number](a, b T) T { return max(a, b) }

func reduce[T Number](t *Thread, scope thread.Scope, v T, op func(a, b T) T) T {
	if !t.state().Simulated() {
		return v
	}
	return unpack[T](t.meet(scope, thread.Value{A: pack(v)}, func(all []thread.Value) {
		for n := len(all); n > 1; n = (n + 1) / 2 {
			for i := range n / 2 {
				all[i].A = pack(op(unpack[T](all[i].A), unpack[T](all[i+(n+1)/2].A)))
			}
		}
		fill(all, all[0])
	}).A)
}

func scan[T Number](t *Thread, scope thread.Scope, v T) (before, total T) {
	if !t.state().Simulated() {
		return 0, v
	}
	result := t.meet(scope, thread.Value{A: pack(v)}, func(all []thread.Value) {
		var sum T
		for i := range all {
			all[i].A, sum = pack(sum), sum+unpack[T](all[i].A)
		}
		for i := range all {
			all[i].B = pack(sum)
		}
	})
	return unpack[T](result.A), unpack[T](result.B)
}

func fill(all []thread.Value, v thread.Value) {
	for i := range all {
		all[i] = v
	}
}
