package device_test

import (
	"context"
	"fmt"
	"log"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/acc/device"
)

// clearMarked zeroes the rows of x that are marked, a warp to a row.
//
//suri:kernel
func clearMarked(t *device.Thread, x []float32, marked []bool, width int) {
	device.WarpsWhere(t, len(marked), func(row int) bool { return marked[row] }, func(row int) {
		for col := range t.Lanes(width) {
			x[row*width+col] = 0
		}
	})
}

// countDigits adds to counts how often each last digit occurs in x, a block to a tile.
//
//suri:kernel
func countDigits(t *device.Thread, counts, x []uint32) {
	const tile = 1024
	values := device.Private[uint32](t, tile)
	for b := range t.Blocks((len(x) + tile - 1) / tile) {
		n := min(tile, len(x)-b*tile)
		for slot, i := range t.Strips(tile, n) {
			values[slot] = x[b*tile+i]
		}
		device.StripsAhead(t, tile, n, func(slot int) uint32 { return values[slot] % 10 }, func(_, i int, digit uint32) {
			if i < n { // on a GPU the loop goes on to the end of the tile
				device.AtomicAdd(&counts[digit], 1)
			}
		})
	}
}

func ExampleWarpsWhere() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, _ := a.NewStream()
	values := []float32{1, 2, 3, 4, 5, 6}
	x, marked := acc.AllocOn[float32](s, 6), acc.AllocOn[bool](s, 3)

	acc.Upload(s, x, values)
	acc.Upload(s, marked, []bool{false, true, false})
	launchClearMarked(s, acc.Over(marked.Len()), x, marked, 2)
	acc.Download(s, values, x)
	fmt.Println(s.Sync(context.Background()), values)
	// Output: <nil> [1 2 0 0 5 6]
}

func ExampleStripsAhead() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, _ := a.NewStream()
	x, counts := acc.AllocOn[uint32](s, 5), acc.AllocOn[uint32](s, 10)

	result := make([]uint32, 10)
	acc.Upload(s, x, []uint32{13, 7, 23, 40, 3})
	acc.Fill(s, counts, 0)
	launchCountDigits(s, acc.Blocks(1), counts, x)
	acc.Download(s, result, counts)
	fmt.Println(s.Sync(context.Background()), result)
	// Output: <nil> [1 0 0 3 0 0 0 1 0 0]
}
