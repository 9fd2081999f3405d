package kernels

import (
	"math/bits"

	"github.com/suri/suri/acc/device"
)

// A scan reads its input once, by decoupled look-back (Merrill and Garland, 2016). Each tile posts
// its own sum as soon as it has it, adds up the posts before it until it meets a running total, and
// then posts its own running total. Tiles are drawn in order and post their own sum without
// waiting, so no wait lasts for ever.
//
// A post is one word for each 32 bits of the sum, with its kind in the high half. The word is the
// whole message, so it needs no fence. Posts start as zero.
const (
	postOwn     = 1 << 32
	postRunning = 2 << 32
)

// postWords returns the words that the posts of a scan of n items need.
func postWords[T Number](n, tile int) int { return tilesOf(n, tile) * sizeOf[T]() / 4 }

// tilesOf returns the tiles in a scan of n items. An empty one has a tile to report its total.
func tilesOf(n, tile int) int { return max(ceilDiv(n, tile), 1) }

// scanItems calls store once for each i in 0..n, with value = load(i) and the sum of the values
// before it, and calls finish once with the sum of all. A tile is loaded before any of it is
// stored. It holds the kernel's BlocksInOrder loop.
func scanItems[T Number](t *device.Thread, tile, n int, posts []uint64,
	load func(i int) T, store func(i int, before, value T), finish func(total T),
) {
	values := device.Private[T](t, tile)
	earlier := device.Shared[T](t, 1)
	tiles := tilesOf(n, tile)
	for k := range t.BlocksInOrder(tiles) {
		first := k * tile
		size := min(tile, n-first)
		eachItem(t, tile, size, func(slot, i int) { values[slot] = load(first + i) })
		before, sum := sumStrips(t, tile, size, values)
		if t.Warp() == 0 {
			post(t, posts, k, postOwn, sum)
			total := lookBack[T](t, posts, k)
			post(t, posts, k, postRunning, total+sum)
			if t.FirstInBlock() {
				earlier[0] = total
				if k == tiles-1 {
					finish(total + sum)
				}
			}
		}
		t.Sync()
		scanStrip(t, tile, size, values, earlier[0]+before, func(slot, i int, before T) {
			store(first+i, before, values[slot])
		})
	}
}

// lookBack returns to a warp the sum of the tiles before tile k.
func lookBack[T Number](t *device.Thread, posts []uint64, k int) (total T) {
	window, running := k, uint64(0)
	for running == 0 {
		window -= t.WarpSize()
		sum, isRunning := awaitPost[T](t, posts, window+t.Lane())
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
		sum, isRunning := awaitPost[T](t, posts, window+t.Lane())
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

func post[T Number](t *device.Thread, posts []uint64, k int, kind uint64, sum T) {
	if !t.FirstInWarp() {
		return
	}
	if sizeOf[T]() == 4 {
		device.AtomicStore(&posts[k], kind|uint64(device.BitCast[uint32](sum)))
	} else {
		both := device.BitCast[uint64](sum)
		device.AtomicStore(&posts[2*k], kind|uint64(uint32(both)))
		device.AtomicStore(&posts[2*k+1], kind|both>>32)
	}
}

// awaitPost returns tile k's post. Before the first tile the running total is zero.
func awaitPost[T Number](t *device.Thread, posts []uint64, k int) (sum T, isRunning bool) {
	if k < 0 {
		return 0, true
	}
	if sizeOf[T]() == 4 {
		only := device.Await(t, &posts[k], 0)
		return device.BitCast[T](uint32(only)), only >= postRunning
	}
	low, high := device.Await(t, &posts[2*k], 0), device.Await(t, &posts[2*k+1], 0)
	if low>>32 < high>>32 { // caught between its two posts: the other half is on its way
		low = device.Await(t, &posts[2*k], low)
	} else if high>>32 < low>>32 {
		high = device.Await(t, &posts[2*k+1], high)
	}
	return device.BitCast[T](high<<32 | uint64(uint32(low))), low >= postRunning
}
