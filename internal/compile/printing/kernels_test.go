package printing

import "github.com/suri/suri/acc/device"

type celsius float32

// A sample has a value of each kind that println takes.
type sample struct {
	ok     bool
	i8     int8
	i32    int32
	i      int
	u8     uint8
	u64    uint64
	uptr   uintptr
	f32    float32
	warmth celsius
	f64    float64
	c64    complex64
	c128   complex128
}

func pair[T any](x T) (T, bool) { return x, true }

func twice[T device.Number](x T) { println("twice", x+x) }

func next(n *int) int { *n++; return *n }

const label = "100% of %d" + "\t\"é\""

//suri:kernel
func everyKind(t *device.Thread, samples []sample) {
	if !t.FirstInGrid() {
		return
	}
	for _, s := range samples {
		println(s.ok, s.i8, s.i32, s.i, s.u8, s.u64, s.uptr, s.f32, s.warmth, s.f64, s.c64, s.c128)
		println(pair(s.f32))
		twice(s.i8)
		twice(s.f64)
	}
	println()
	println(label, "", 1, 2.5, 'a', 1i, true, len(samples) > 0, "%")
	n := 0
	println(next(&n), next(&n))
}

//suri:kernel
func numbered(t *device.Thread, n, launch int) {
	for i := range t.Grid(n) {
		println("launch", launch, "item", i, "of", n)
	}
}

// The kernels below have loops that the passes would otherwise take apart.

//suri:kernel
func spread(t *device.Thread, out, x []float32) {
	for i := range t.Grid(len(out)) {
		if x[i] > 2 {
			println("large", i, x[i])
		}
		out[i] = device.Exp(x[i])
	}
}

//suri:kernel
func summed(t *device.Thread, total, x []float32) {
	var sum float32
	for i := range t.Grid(len(x)) {
		println("adding", i)
		sum += x[i]
	}
	device.AtomicAdd(&total[0], sum)
}

// walk faults if n is more than len(x). Its checks could be made before its loop.
//
//suri:kernel
func walk(t *device.Thread, x []float32, n int) {
	for range t.Grid(1) {
		for k := range n {
			println("at", k)
			x[k]++
		}
	}
}

// gather faults at a bad index. Its rounds could run in batches.
//
//suri:kernel
func gather(t *device.Thread, total, x []float32, at []int32) {
	for range t.Grid(1) {
		var sum float32
		for k := range at {
			v := x[at[k]]
			println("fetched", k, v)
			sum += v
		}
		total[0] = sum
	}
}

// stepwise has checks that could be made in one test.
//
//suri:kernel
func stepwise(t *device.Thread, x []float32, at []int32) {
	for range t.Grid(1) {
		i, j, k := at[0], at[1], at[2]
		a := x[i]
		println("first", a)
		b := x[j]
		println("second", b)
		x[k] = a + b
	}
}

func less(k, n int) bool {
	println("testing", k)
	return k < n
}

//suri:kernel
func noisyCondition(t *device.Thread, x []float32) {
	for range t.Grid(1) {
		for k := 0; less(k, len(x)); k += 2 {
			x[k]++
		}
	}
}
