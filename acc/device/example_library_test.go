package device_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/acc/device"
)

// wander sets each element of ends to where a random walk of its own ends.
//
//suri:kernel
func wander(t *device.Thread, ends []float32, seed uint64, steps int) {
	for i := range t.Grid(len(ends)) {
		r := device.NewRand(seed, i)
		var x float32
		for range steps {
			x += r.NormFloat32()
		}
		ends[i] = x
	}
}

// A walk of 100 steps ends about 10 from its start.
func ExampleRand() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, _ := a.NewStream()
	ends, meanSquare := make([]float32, 1000), 0.0
	buffer, _ := acc.Alloc[float32](a, len(ends))

	launchWander(s, acc.Over(len(ends)), buffer, 42, 100)
	acc.Download(s, ends, buffer)
	err = s.Sync(context.Background())
	for _, x := range ends {
		meanSquare += float64(x*x) / float64(len(ends))
	}
	fmt.Println(err, math.Round(math.Sqrt(meanSquare)))
	// Output: <nil> 10
}

// medians sets out[i] to the median of the five elements of x from i on.
//
//suri:kernel
func medians(t *device.Thread, out, x []float32) {
	for i := range t.Grid(len(out)) {
		window := [5]float32(x[i:])
		slices.Sort(window[:])
		out[i] = window[2]
	}
}

// A kernel can call most of cmp, math, math/bits, math/cmplx, slices and sort.
func Example_library() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, _ := a.NewStream()
	x, _ := acc.Alloc[float32](a, 7)
	out, _ := acc.Alloc[float32](a, 3)

	result := make([]float32, 3)
	acc.Upload(s, x, []float32{1, 2, 99, 4, 5, 6, 7})
	launchMedians(s, acc.Over(3), out, x)
	acc.Download(s, result, out)
	fmt.Println(s.Sync(context.Background()), result)
	// Output: <nil> [4 5 6]
}

//suri:kernel
func roots(t *device.Thread, x []float64) {
	for i := range t.Grid(len(x)) {
		if x[i] < 0 {
			println("element", i, "is negative:", x[i])
		}
		x[i] = math.Sqrt(x[i])
	}
}

// This writes "element 1 is negative: -0.25" to standard error.
func Example_println() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, _ := a.NewStream()
	x, _ := acc.Alloc[float64](a, 2)

	acc.Upload(s, x, []float64{4, -0.25})
	launchRoots(s, acc.Over(2), x)
	fmt.Println(s.Sync(context.Background()))
	// Output: <nil>
}
