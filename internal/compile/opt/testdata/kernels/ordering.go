package kernels

import "github.com/suri/suri/acc/device"

//suri:kernel
func awaitsValues(t *device.Thread, narrow []int32, wide []uint64) {
	device.AtomicStore(&narrow[1], device.Await(t, &narrow[0], 0))
	device.AtomicStore(&wide[1], device.Await(t, &wide[0], 0))
}

//suri:kernel
func awaitsThenPublishes(t *device.Thread, x, ready []int32) {
	device.Await(t, &ready[0], 0)
	x[1] = x[0]
	device.Publish(&ready[1], 1)
}

func announce(flags []uint64) {
	for i := range flags {
		device.Publish(&flags[i], 1)
	}
}

//suri:kernel
func publishesInAHelper(t *device.Thread, x, ready []int32, flags []uint64) {
	if t.FirstInGrid() {
		x[0] = 1
		announce(flags)
		return
	}
	device.Await(t, &flags[0], 0)
	x[1] = x[0] + device.Await(t, &ready[0], 0)
}

//suri:kernel
func countsInPrivate(_ *device.Thread, out []int32) {
	var n int32
	device.AtomicAdd(&n, 2)
	out[0] = n
}

//suri:kernel
func outlivesItsBlock(_ *device.Thread, out []int32) {
	p := &out[1]
	if out[0] > 0 {
		inner := out[2]
		p = &inner
	}
	out[0] = *p
}
