package kernels

import (
	"math/bits"

	"github.com/suri/suri/acc/device"
)

// A scan reads its input once, by decoupled look-back (Merrill and Garland, 2016). Each tile publishes
// its own sum, the aggregate, as soon as it has it. It adds up those of the tiles before it until it
// meets a running total, an inclusive prefix, and then publishes its own. Tiles are drawn in order and
// publish their aggregate without waiting, so no wait lasts for ever.
//
// A tile's status is one word for each 32 bits of the sum, with its kind in the high half. The word is
// the whole message, so it needs no fence. Statuses start as zero.
const (
	hasAggregate = 1 << 32
	hasPrefix    = 2 << 32
)

// statusWords returns the words that the statuses of a scan of n items need.
func statusWords[T Number](n, tile int) int { return tilesOf(n, tile) * sizeOf[T]() / 4 }

// A scanner is one thread's part in a scan of n items. For each k of t.BlocksInOrder(s.tiles()), a
// kernel fills values as loadTile does, and calls visit.
type scanner[T Number] struct {
	tile, n  int
	statuses []uint64
	values   []T // private
	earlier  []T // shared: the sum of the tiles before this one
}

func newScanner[T Number](t *device.Thread, tile, n int, statuses []uint64) scanner[T] {
	return scanner[T]{tile, n, statuses, device.Private[T](t, tile), device.Shared[T](t, 1)}
}

func (s scanner[T]) tiles() int { return tilesOf(s.n, s.tile) }

// visit calls item as scanStrip does for tile k, with the sum of all the values before each slot.
// In one thread of the last tile it returns the sum of all, and true.
func (s scanner[T]) visit(t *device.Thread, k int, item func(slot, i int, before T)) (total T, last bool) {
	_, size := tileAt(k, s.tile, s.n)
	before, sum := sumStrips(t, s.tile, size, s.values)
	if t.Warp() == 0 {
		setStatus(t, s.statuses, k, hasAggregate, sum)
		earlier := lookBack[T](t, s.statuses, k)
		setStatus(t, s.statuses, k, hasPrefix, earlier+sum)
		if t.FirstInBlock() {
			s.earlier[0] = earlier
		}
	}
	t.Sync()
	earlier := s.earlier[0]
	scanStrip(t, s.tile, size, s.values, earlier+before, item)
	return earlier + sum, k == s.tiles()-1 && t.FirstInBlock()
}

// lookBack returns to a warp the sum of the tiles before tile k.
func lookBack[T Number](t *device.Thread, statuses []uint64, k int) (total T) {
	window, running := k, uint64(0)
	for running == 0 {
		window -= t.WarpSize()
		sum, isRunning := awaitStatus[T](t, statuses, window+t.Lane())
		running = device.Ballot(t, isRunning)
		if running>>t.Lane() > 1 { // a later lane's running total covers this one
			sum = 0
		}
		total += device.WarpSum(t, sum)
	}
	if !isFloat[T]() {
		return total
	}

	// Where the look-back stops depends on timing. Floats are therefore added again from left to
	// right, which gives the same total from any running total.
	for ; window < k; window += t.WarpSize() {
		sum, isRunning := awaitStatus[T](t, statuses, window+t.Lane())
		last := bits.Len64(device.Ballot(t, isRunning)) - 1
		for lane := max(last, 0); lane < t.WarpSize(); lane++ {
			if next := device.Shuffle(t, sum, lane); lane == last {
				total = next
			} else {
				total += next
			}
		}
	}
	return total
}

func setStatus[T Number](t *device.Thread, statuses []uint64, k int, kind uint64, sum T) {
	if !t.FirstInWarp() {
		return
	}
	if sizeOf[T]() == 4 {
		device.AtomicStore(&statuses[k], kind|uint64(device.BitCast[uint32](sum)))
	} else {
		both := device.BitCast[uint64](sum)
		device.AtomicStore(&statuses[2*k], kind|uint64(uint32(both)))
		device.AtomicStore(&statuses[2*k+1], kind|both>>32)
	}
}

// awaitStatus returns tile k's status. Before the first tile the running total is zero.
func awaitStatus[T Number](t *device.Thread, statuses []uint64, k int) (sum T, isRunning bool) {
	if k < 0 {
		return 0, true
	}
	if sizeOf[T]() == 4 {
		only := device.Await(t, &statuses[k], 0)
		return device.BitCast[T](uint32(only)), only >= hasPrefix
	}
	low, high := device.Await(t, &statuses[2*k], 0), device.Await(t, &statuses[2*k+1], 0)
	if low>>32 < high>>32 { // caught between its aggregate and its prefix: the other half is on its way
		low = device.Await(t, &statuses[2*k], low)
	} else if high>>32 < low>>32 {
		high = device.Await(t, &statuses[2*k+1], high)
	}
	return device.BitCast[T](high<<32 | uint64(uint32(low))), low >= hasPrefix
}
