package device_test

import (
	"context"
	"fmt"
	"log"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/acc/device"
)

// Dot adds the dot product of x and y to out[0].
//
//suri:kernel
func Dot(t *device.Thread, x, y, out []float64) {
	var sum float64
	for i := range t.Grid(len(x)) {
		sum += x[i] * y[i]
	}
	sum = device.BlockSum(t, sum)
	if t.FirstInBlock() {
		device.AtomicAdd(&out[0], sum)
	}
}

// surigen has written LaunchDot, in which each slice of Dot is a buffer.
func Example() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, _ := a.NewStream()
	x, _ := acc.Alloc[float64](a, 3)
	out, _ := acc.Alloc[float64](a, 1)

	result := make([]float64, 1)
	acc.Upload(s, x, []float64{1, 2, 3})
	LaunchDot(s, acc.Over(x.Len()), x, x, out)
	acc.Download(s, result, out)
	fmt.Println(s.Sync(context.Background()), result)
	// Output: <nil> [14]
}

func ExamplePhilox() {
	item, seed := uint32(7), uint32(42)
	bits := device.Philox([4]uint32{item}, [2]uint32{seed})
	x := device.Uniform(bits[0])
	fmt.Println(x >= 0 && x < 1, bits == device.Philox([4]uint32{item}, [2]uint32{seed}))
	// Output: true true
}

func ExampleFloat16() {
	fmt.Println(device.ToFloat16(0.1).Float32(), device.ToBFloat16(0.1).Float32())
	// Output: 0.099975586 0.100097656
}
