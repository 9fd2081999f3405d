package views_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/cpu"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/acc/views"
	"github.com/suri/suri/stream"
)

//suri:kernel
func relax(t *device.Thread, out, u device.View2[float64]) {
	out.EachInterior(t, 1, func(j, i int) {
		out.Set(j, i, (u.At(j-1, i)+u.At(j+1, i)+u.At(j, i-1)+u.At(j, i+1))/4)
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func finish(s stream.Stream) {
	if err := s.Sync(context.Background()); err != nil {
		log.Fatal(err)
	}
}

// One step of Jacobi's method, on a plate whose left edge is hot.
func Example() {
	a := must(cpu.Open())
	defer a.Close()
	s := must(a.NewStream())
	u, next := must(acc.Alloc2[float64](a, 4, 5)), must(acc.Alloc2[float64](a, 4, 5))

	views.Fill(s, u.Slice(1, 0, 1), 100)
	launchRelax(s, acc.Over(u.Len()), next, u)
	inner := make([]float64, 2*3)
	views.Download(s, inner, next.Interior(1))

	finish(s)
	fmt.Println(inner)
	// Output: [25 0 0 25 0 0]
}

// A face of a box is packed into a buffer, to be sent.
func ExampleCopy() {
	a := must(cpu.Open())
	defer a.Close()
	s := must(a.NewStream())
	u := acc.View3Of(must(acc.Wrap(a, []int{0, 1, 2, 3, 4, 5, 6, 7})), 2, 2, 2)

	face := u.Select(2, 1)
	message := acc.AllocOn[int](s, face.Len())
	views.Copy(s, message, face)

	got := make([]int, 4)
	acc.Download(s, got, message)
	finish(s)
	fmt.Println(got)
	// Output: [1 3 5 7]
}

// A matrix of gonum is described by what its RawMatrix method returns.
func ExampleUpload_gonum() {
	a := must(cpu.Open())
	defer a.Close()
	s := must(a.NewStream())
	raw := struct {
		Rows, Cols, Stride int
		Data               []float64
	}{2, 2, 3, []float64{1, 2, -1, 3, 4}}
	m := must(acc.Alloc2[float64](a, raw.Rows, raw.Cols))

	host := device.View2Of(raw.Data, raw.Rows, raw.Cols, raw.Stride, 1)
	views.Upload(s, m, host)
	views.Download(s, host, m.Transpose())

	finish(s)
	fmt.Println(raw.Data)
	// Output: [1 3 -1 2 4]
}

func ExampleReadNPY() {
	a := must(cpu.Open())
	defer a.Close()
	s := must(a.NewStream())
	u, file := must(acc.Alloc3[float32](a, 4, 5, 6)), new(bytes.Buffer)

	views.WriteNPY(s, file, u.Interior(1))
	finish(s)
	v := must(views.ReadNPY[acc.View3[float64]](s, file))
	fmt.Println(v.Dims())
	// Output: 2 3 4
}
