package device_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/acc/device"
)

//suri:kernel
func innerProduct(t *device.Thread, out, x, y []float64) {
	if sum, ok := device.GridSum(t, len(x), func(i int) float64 { return x[i] * y[i] }); ok {
		out[0] = sum
	}
}

// A Minimum is a value and where it was found.
type Minimum struct {
	Value float64
	Place int
}

// lesser keeps a in a tie. Items are combined in order, so that is the earlier one.
func lesser(a, b Minimum) Minimum {
	if b.Value < a.Value {
		return b
	}
	return a
}

// Nearest finds the first element of x that is nearest to a target.
//
//suri:kernel
func Nearest(t *device.Thread, out []Minimum, x []float64, target float64) {
	distance := func(i int) Minimum { return Minimum{math.Abs(x[i] - target), i} }
	if best, ok := device.GridReduce(t, len(x), Minimum{math.Inf(1), -1}, lesser, distance); ok {
		out[0] = best
	}
}

// RunningMax replaces each element of x by the greatest so far.
//
//suri:kernel
func RunningMax(t *device.Thread, x []int32) {
	device.GridScanFunc(t, len(x), math.MinInt32,
		func(a, b int32) int32 { return max(a, b) },
		func(i int) int32 { return x[i] },
		func(i int, _, through int32) { x[i] = through })
}

func ExampleGridSum() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, _ := a.NewStream()
	x, out := acc.AllocOn[float64](s, 3), acc.AllocOn[float64](s, 1)

	result := make([]float64, 1)
	acc.Upload(s, x, []float64{1, 2, 3})
	launchInnerProduct(s, acc.Over(x.Len()), out, x, x)
	acc.Download(s, result, out)
	fmt.Println(s.Sync(context.Background()), result[0])
	// Output: <nil> 14
}

func ExampleGridReduce() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, _ := a.NewStream()
	x, out := acc.AllocOn[float64](s, 5), acc.AllocOn[Minimum](s, 1)

	result := make([]Minimum, 1)
	acc.Upload(s, x, []float64{9, 4.5, 1, 5.5, 7})
	LaunchNearest(s, acc.Over(x.Len()), out, x, 5)
	acc.Download(s, result, out)
	fmt.Println(s.Sync(context.Background()), result[0])
	// Output: <nil> {0.5 1}
}

func ExampleGridScanFunc() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, _ := a.NewStream()
	values := []int32{3, 1, 4, 1, 5, 2}
	x := acc.AllocOn[int32](s, len(values))

	acc.Upload(s, x, values)
	LaunchRunningMax(s, acc.Over(x.Len()), x)
	acc.Download(s, values, x)
	fmt.Println(s.Sync(context.Background()), values)
	// Output: <nil> [3 3 4 4 5 5]
}
