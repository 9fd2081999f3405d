package kernels

import "github.com/suri/suri/acc/device"

//suri:kernel
func roundsAndWidens(_ *device.Thread, x []float64) {
	x[0] = float64(float32(x[1]))
}

//suri:kernel fastmath
func roundsLoosely(_ *device.Thread, x []float64) {
	x[0] = float64(float32(x[1]))
}

//suri:kernel
func onlyRounds(_ *device.Thread, out []float32, x []float64) {
	out[0] = float32(x[1])
}

//suri:kernel
func sumsInOrder(_ *device.Thread, out, x []float32) {
	var sum float32
	for _, v := range x {
		sum += v
	}
	out[0] = sum
}

//suri:kernel fastmath
func sumsLoosely(_ *device.Thread, out, x []float32) {
	var sum float32
	for _, v := range x {
		sum += v
	}
	out[0] = sum
}

//suri:kernel
func manySlices(_ *device.Thread, a, b, c, d, x, y []int32) {
	for i := range a {
		a[i], b[i], c[i], d[i] = x[i]+1, y[i]+2, x[i]-y[i], d[i]+y[i]
	}
}

//suri:kernel
func manySlicesCarried(_ *device.Thread, a, b, c, d, x, y []int32) {
	for i := range b {
		a[i+1], b[i], c[i], d[i] = a[i]+1, y[i]+2, x[i]-y[i], d[i]+y[i]
	}
}

//suri:kernel
func escapes(t *device.Thread, out []int32, x []float32) {
	for i := range t.Grid(len(out)) {
		z, c, n := float32(0), x[i], int32(0)
		for ; n < 100 && z < 4; n++ {
			z = z*z + c
		}
		out[i] = n
	}
}

//suri:kernel
func prints(t *device.Thread, x []int32) {
	for i := range t.Grid(len(x)) {
		println(x[i])
	}
}

//suri:kernel
func tenRounds(t *device.Thread, x []float32) {
	for i := range t.Grid(len(x)) {
		for range 10 {
			x[i] *= x[i]
		}
	}
}

//suri:kernel
func marksBits(t *device.Thread, words []uint32, x []int32) {
	for _, i := range t.SlotGroups(len(x)) {
		words[i/32] |= uint32(x[i]&1) << (i % 32)
	}
}

//suri:kernel
func marksBitsSingly(t *device.Thread, words []uint32, x []int32) {
	for _, i := range t.Slots(len(x)) {
		words[i/32] |= uint32(x[i]&1) << (i % 32)
	}
}

//suri:kernel
func twentyRounds(t *device.Thread, x []float32) {
	for i := range t.Grid(len(x)) {
		for range 20 {
			x[i] *= x[i]
		}
	}
}

//suri:kernel
func someRounds(t *device.Thread, x []float32, n int) {
	for i := range t.Grid(len(x)) {
		for range n {
			x[i] *= x[i]
		}
	}
}
