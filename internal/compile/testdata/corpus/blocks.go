package p

import (
	"errors"

	"github.com/suri/suri/acc/device"
)

var errNegative = errors.New("negative")

//suri:kernel
func scan(t *device.Thread, x []int32, flags []uint32, n int) {
	tile := device.Shared[int32](t, n+1)
	own := device.Private[[4]int32](t, 64)
	for b := range t.BlocksInOrder(len(flags)) {
		for slot, i := range t.Slots(64) {
			own[slot] = device.Load[[4]int32](x, 4*i)
			tile[i] = own[slot][0]
		}
		t.Sync()
		before, total := device.BlockScan(t, tile[0])
		if total < 0 {
			device.Fail(t, errNegative, b, n)
		}
		device.Await(t, &flags[b], 0)
		device.AtomicMax(&tile[1], before)
		device.Store(x, b, own[0])
	}
}

func identity[T any](x T) T { return x }

func two[T any](x T) (T, int) { return x, 2 }

func first[T any](x T, _ int) T { return x }
