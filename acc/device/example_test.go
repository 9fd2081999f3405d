package device_test

import (
	"context"
	"errors"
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

//suri:kernel
//suri:instance float32, int32
//suri:instance float64, int64
func gather[T any, I device.Integer](t *device.Thread, out, x []T, at []I) {
	for i := range t.Grid(len(out)) {
		out[i] = x[at[i]]
	}
}

// A generic kernel has a generic launcher. A bad index fails the stream with a fault.
func Example_generic() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, _ := a.NewStream()
	x, _ := acc.Alloc[float32](a, 3)
	out, _ := acc.Alloc[float32](a, 2)
	at, _ := acc.Alloc[int32](a, 2)

	acc.Upload(s, at, []int32{2, 7})
	launchGather(s, acc.Over(2), out, x, at)
	if fault, ok := errors.AsType[*acc.Fault](s.Sync(context.Background())); ok {
		fmt.Println(fault.Kernel, fault.Index, fault.Length)
	}
	// Output: device_test.gather[float32, int32] 7 3
}
