package babel

import "github.com/suri/suri/acc/device"

//go:generate go tool surigen

type float interface{ float32 | float64 }

//suri:kernel
func copyTo[T float](t *device.Thread, out, x []T) {
	for i := range t.Grid(len(out)) {
		out[i] = x[i]
	}
}

//suri:kernel
func mul[T float](t *device.Thread, out, x []T, scalar T) {
	for i := range t.Grid(len(out)) {
		out[i] = scalar * x[i]
	}
}

//suri:kernel
func add[T float](t *device.Thread, out, x, y []T) {
	for i := range t.Grid(len(out)) {
		out[i] = x[i] + y[i]
	}
}

//suri:kernel
func triad[T float](t *device.Thread, out, x, y []T, scalar T) {
	for i := range t.Grid(len(out)) {
		out[i] = x[i] + scalar*y[i]
	}
}

// dot adds the dot product of x and y to out[0].
//
//suri:kernel
func dot[T float](t *device.Thread, out, x, y []T) {
	var sum T
	for i := range t.Grid(len(x)) {
		sum += x[i] * y[i]
	}
	sum = device.BlockSum(t, sum)
	if t.FirstInBlock() {
		device.AtomicAdd(&out[0], sum)
	}
}
