package kernels_test

import (
	"context"
	"fmt"
	"log"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/stream"
)

// open returns a stream on the default accelerator, and a function that closes both.
func open() (stream.Stream, func()) {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	s, err := a.NewStream()
	if err != nil {
		log.Fatal(err)
	}
	return s, func() { a.Close() }
}

func buffer[T any](s stream.Stream, xs ...T) acc.Buffer[T] {
	b := acc.AllocOn[T](s, len(xs))
	acc.Upload(s, b, xs)
	return b
}

func contents[T any](s stream.Stream, b acc.Buffer[T]) []T {
	xs := make([]T, b.Len())
	acc.Download(s, xs, b)
	if err := s.Sync(context.Background()); err != nil {
		log.Fatal(err)
	}
	return xs
}

func ExampleBucketize() {
	s, done := open()
	defer done()
	var scratch kernels.Scratch

	// Two features of two rows each go to two buckets, which own 4 and 6 of their ids.
	router, err := kernels.NewRouter[int64](s, 2, kernels.Feature{BlockSize: 4}, kernels.Feature{BlockSize: 6})
	if err != nil {
		fmt.Println(err)
		return
	}
	in := kernels.Jagged[int64, int32]{Lengths: buffer[int32](s, 3, 0, 1, 2), IDs: buffer[int64](s, 6, 1, 5, 7, 15, 2)}
	out := kernels.Bucketized[int64, int32]{
		Lengths: acc.AllocOn[int32](s, 2*4),
		IDs:     acc.AllocOn[int64](s, 6),
		Permute: acc.AllocOn[int64](s, 6),
	}
	kernels.Bucketize(s, &scratch, router, out, in)
	fmt.Println(contents(s, out.Lengths), contents(s, out.IDs), contents(s, out.Permute))
	// Output: [1 0 0 1 2 0 1 1] [1 2 2 1 1 7] [2 0 3 4 5 1]
}

func ExampleExclusiveScan() {
	s, done := open()
	defer done()
	var scratch kernels.Scratch

	lengths, offsets := buffer[int32](s, 3, 0, 1, 2), acc.AllocOn[int32](s, 5)
	kernels.ExclusiveScan(s, &scratch, offsets, lengths)
	fmt.Println(contents(s, offsets))
	// Output: [0 3 3 4 6]
}

func ExampleSortPairs() {
	s, done := open()
	defer done()
	var scratch kernels.Scratch

	scores, items := buffer[float32](s, 0.5, -1, 0.5, 0.25), buffer[int64](s, 10, 11, 12, 13)
	kernels.SortPairs(s, &scratch, scores, items, scores, items)
	fmt.Println(contents(s, scores), contents(s, items))
	// Output: [-1 0.25 0.5 0.5] [11 13 10 12]
}

func ExampleUnique() {
	s, done := open()
	defer done()
	var scratch kernels.Scratch

	keys := buffer[int64](s, 30, 10, 30, 20, 10)
	groups := kernels.Groups[int64]{
		Count:   acc.AllocOn[int32](s, 1),
		Keys:    acc.AllocOn[int64](s, 5),
		Inverse: acc.AllocOn[int32](s, 5),
	}
	kernels.Unique(s, &scratch, groups, keys)
	distinct := contents(s, groups.Count)[0]
	fmt.Println(contents(s, groups.Keys)[:distinct], contents(s, groups.Inverse))
	// Output: [10 20 30] [2 0 2 1 0]
}

// The number of values selected never leaves the device.
func ExampleFirst() {
	s, done := open()
	defer done()
	var scratch kernels.Scratch

	values, keep := buffer[int32](s, 1, 20, 300, 4000), buffer(s, true, false, true, false)
	selected, count, sum := acc.AllocOn[int32](s, 4), acc.AllocOn[int32](s, 1), acc.AllocOn[int32](s, 1)
	kernels.Select(s, &scratch, selected, count, values, keep)
	kernels.Reduce(s, &scratch, sum, selected, kernels.Sum, kernels.First(count))
	fmt.Println(contents(s, sum))
	// Output: [301]
}

//suri:kernel
func squaredDistance(t *device.Thread, partials, x, y []float32) {
	kernels.MapReduce(t, partials, len(x), kernels.Sum, func(i int) float32 {
		return (x[i] - y[i]) * (x[i] - y[i])
	})
}

func ExampleMapReduce() {
	s, done := open()
	defer done()
	var scratch kernels.Scratch

	x, y := buffer[float32](s, 1, 2, 3), buffer[float32](s, 1, 5, 7)
	partials, sum := acc.AllocOn[float32](s, 4), acc.AllocOn[float32](s, 1)
	launchSquaredDistance(s, acc.Blocks(partials.Len()), partials, x, y)
	kernels.Reduce(s, &scratch, sum, partials, kernels.Sum)
	fmt.Println(contents(s, sum))
	// Output: [25]
}
