package kernels

import "github.com/suri/suri/acc/device"

//suri:kernel
func copies(t *device.Thread, out, x []float32) {
	for i := range t.Grid(len(out)) {
		out[i] = x[i]
	}
}

//suri:kernel
func gathers(t *device.Thread, out, x []float32, at []int32, n int) {
	for i := range t.Grid(len(out)) {
		var sum float32
		for j := range n {
			sum += x[at[i+j]]
		}
		out[i] = sum
	}
}

//suri:kernel
func gathersAndStores(_ *device.Thread, out, x []float32, at []int32) {
	for j := range at {
		out[j] = x[at[j]]
	}
}

//suri:kernel
func gathersWhatItStores(_ *device.Thread, x []float32, at []int32) {
	for j := range x {
		x[j] = x[int(x[j])]
	}
}

//suri:kernel
func gathersAfterATest(_ *device.Thread, out, x []float32, at []int32, n int) {
	var sum float32
	for j := range at {
		if sum > 1 {
			break
		}
		sum += x[at[j]]
	}
	out[0] = sum
}

//suri:kernel
func gathersBetweenBarriers(t *device.Thread, out, x []float32, at []int32) {
	var sum float32
	for j := range at {
		sum += x[at[j]]
		t.Sync()
	}
	out[0] = sum
}

//suri:kernel
func chooses(_ *device.Thread, out []int32, choices [2][]int32, which int) {
	out[0] = choices[which][0]
}

//suri:kernel
func scatters(t *device.Thread, sums []float32, at []int32) {
	for i := range t.Grid(len(at)) {
		device.AtomicAdd(&sums[at[i]], 1)
	}
}

//suri:kernel
func scattersAndReads(t *device.Thread, sums, before []float32, at []int32) {
	for i := range t.Grid(len(at)) {
		before[i] = device.AtomicAdd(&sums[at[i]], 1)
	}
}

//suri:kernel
func scattersInABlock(t *device.Thread, at []int32) {
	sums := device.Shared[float32](t, 64)
	for i := range t.Grid(len(at)) {
		device.AtomicAdd(&sums[at[i]], 1)
	}
}

//suri:kernel
func columnSums(t *device.Thread, out, x []float32, rows int) {
	for col := range t.Grid(len(out)) {
		var sum float32
		for row := range rows {
			sum += x[row*len(out)+col]
		}
		out[col] = sum
	}
}

//suri:kernel
func weighted(_ *device.Thread, out, weights, x []float32, at []int32) {
	k := int(at[0])
	out[0] = weights[k] * x[at[k]]
}
