// Package kernels is compiled, but not run, by the tests of each pass.
package kernels

import "github.com/suri/suri/acc/device"

//suri:kernel
func inclusive(_ *device.Thread, x []int32, n int) {
	for i := 0; i <= n; i += 2 {
		x[i] = 1
	}
}

//suri:kernel
func downwards(_ *device.Thread, x []int32) {
	for i := len(x) - 1; i >= 0; i-- {
		x[i] = 1
	}
}

//suri:kernel
func while(_ *device.Thread, x []int32, n int32) {
	i := int32(0)
	for n > i {
		x[i] = 1
		i++
	}
	x[0] = i
}

//suri:kernel
func mayWrap(_ *device.Thread, x []int32, n uint8) {
	for i := uint8(0); i <= n; i++ {
		x[i] = 1
	}
}

//suri:kernel
func loadedBound(_ *device.Thread, x, ends []int32) {
	for i := int32(0); i < ends[0]; i++ {
		x[i] = 1
	}
}

//suri:kernel
func storedBound(_ *device.Thread, x []int32) {
	for i := int32(0); i < x[0]; i++ {
		x[i] = 1
	}
}

//suri:kernel
func skipsItsStep(_ *device.Thread, x []int32, n int) {
	for i := 0; i < n; {
		if x[i]++; x[i] > 3 {
			i++
		}
	}
}

//suri:kernel
func boundBehindBarrier(t *device.Thread, x []int32) {
	n := device.Shared[int32](t, 1)
	for i := int32(0); i < n[0]; i++ {
		t.Sync()
		x[i] = 1
	}
}

//suri:kernel
func halves(_ *device.Thread, x []int32, n int) {
	for ; n > 0; n /= 2 {
		x[n] = 1
	}
}

//suri:kernel
func window(t *device.Thread, out, x []int32) {
	for i := range t.Grid(len(out)) {
		for j := i - 1; j < i+2; j++ {
			out[i] += x[j]
		}
	}
}
