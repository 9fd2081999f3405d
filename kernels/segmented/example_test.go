package segmented_test

import (
	"context"
	"fmt"
	"log"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/kernels/segmented"
	"github.com/suri/suri/stream"
)

func upload[T any](s stream.Stream, xs ...T) acc.Buffer[T] {
	b := acc.AllocOn[T](s, len(xs))
	acc.Upload(s, b, xs)
	return b
}

func show[T any](s stream.Stream, b acc.Buffer[T]) {
	xs := make([]T, b.Len())
	acc.Download(s, xs, b)
	if err := s.Sync(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(xs)
}

// The rows of a sparse matrix are segments of its values. The second row here is empty.
func Example() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, _ := a.NewStream()
	var w kernels.Scratch

	values, offsets := upload(s, 2.0, 5, 1, 3, 4), upload[int32](s, 0, 3, 3, 5)
	sums := acc.AllocOn[float64](s, 3)
	segmented.Reduce(s, &w, sums, values, offsets, kernels.Sum)
	show(s, sums)
	segmented.Sort(s, &w, values, values, offsets, kernels.Descending())
	show(s, values)
	segmented.InclusiveScan(s, &w, values, values, offsets)
	show(s, values)
	// Output:
	// [8 0 7]
	// [5 2 1 4 3]
	// [5 7 8 4 7]
}

func ExampleReduceByKey() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, _ := a.NewStream()
	var w kernels.Scratch

	cells, charges := upload[int32](s, 7, 7, 2, 9, 9), upload(s, 1.0, 0.5, -1, 2, 2)
	count := acc.AllocOn[int32](s, 1)
	segmented.ReduceByKey(s, &w, cells, charges, count, cells, charges, kernels.Sum)
	show(s, count)
	show(s, cells.Slice(0, 3))
	show(s, charges.Slice(0, 3))
	// Output:
	// [3]
	// [7 2 9]
	// [1.5 -1 4]
}
