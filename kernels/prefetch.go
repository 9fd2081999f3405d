package kernels

import "github.com/suri/suri/acc/device"

const (
	// lineBytes is the size of a line in a CPU's cache.
	lineBytes = 64

	// A GPU fetches this far ahead of the newest tile, which covers its memory's latency at full speed.
	aheadBytes = 6 << 20
	fetchBytes = 32 // one sector
)

// prefetch has a CPU fetch x[i], which overlaps the next tile's loads with this one's arithmetic.
func prefetch[T any](t *device.Thread, x []T, i int) {
	if t.WarpSize() == 1 {
		device.Prefetch(x, i)
	}
}

// prefetchRun is prefetch of x[first+i] for a loop over i, which need not ask for every element.
func prefetchRun[T any](t *device.Thread, x []T, first, i int) {
	if i&3 == 0 {
		prefetch(t, x, first+i)
	}
}

// prefetchAhead has a GPU fetch a tile of x that a later block will load, so that its memory stays busy
// while blocks compute. This block's tile starts at first, and blocks go in a direction of 1 or -1.
func prefetchAhead[T any](t *device.Thread, tile int, x []T, first, direction int) {
	for round := range t.Tune(0, tile*sizeOf[T]()/fetchBytes/t.BlockSize()) {
		device.Prefetch(x, first+(direction*aheadBytes+(round*t.BlockSize()+t.Index())*fetchBytes)/sizeOf[T]())
	}
}
