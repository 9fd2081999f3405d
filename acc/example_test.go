package acc_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/stream"
)

func TestMain(m *testing.M) { acctest.Main(m) }

// Buffers are sliced like slices, and copies run in stream order.
func Example() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, _ := a.NewStream()
	x, _ := acc.Alloc[float32](a, 5)
	result := make([]float32, x.Len())

	acc.Upload(s, x.Slice(0, 2), []float32{1, 2})
	acc.Copy(s, x.Slice(2, 4), x.Slice(0, 2))
	acc.Download(s, result, x)
	err = s.Sync(context.Background())
	fmt.Println(result, err)
	// Output: [1 2 1 2 0] <nil>
}

// The last column of a 3 by 4 matrix goes to pinned memory, where the host reads it.
func ExampleCopy2D() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, _ := a.NewStream()
	matrix, _ := acc.Alloc[int32](a, 12)
	column, _ := acc.AllocPinned[int32](a, 3)

	acc.Upload(s, matrix, []int32{11, 12, 13, 14, 21, 22, 23, 24, 31, 32, 33, 34})
	acc.Copy2D(s, column, 1, matrix.Slice(3, 12), 4, 3, 1)
	err = s.Sync(context.Background())
	fmt.Println(column.Host(), err)
	// Output: [14 24 34] <nil>
}

// A rotation by one place is recorded once and replayed twice.
func ExampleNewGraph() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, _ := a.NewStream()
	x, _ := acc.Alloc[int32](a, 4)
	rotate, _ := acc.NewGraph(a, func(s stream.Stream) {
		old := acc.AllocOn[int32](s, 4)
		defer old.Free()
		acc.Copy(s, old, x)
		acc.Copy(s, x.Slice(1, 4), old.Slice(0, 3))
		acc.Copy(s, x.Slice(0, 1), old.Slice(3, 4))
	})

	values := []int32{1, 2, 3, 4}
	acc.Upload(s, x, values)
	rotate.Launch(s)
	rotate.Launch(s)
	acc.Download(s, values, x)
	err = s.Sync(context.Background())
	fmt.Println(values, err)
	// Output: [3 4 1 2] <nil>
}

func ExampleTrace() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, _ := a.NewStream(stream.WithName("loader"))
	x, _ := acc.Alloc[float32](a, 1000)

	var file strings.Builder
	stop := acc.Trace(&file, a)
	acc.Fill(s, x, 1)
	err = errors.Join(a.Sync(context.Background()), stop())
	fmt.Println(strings.Contains(file.String(), "loader"), err)
	// Output: true <nil>
}
