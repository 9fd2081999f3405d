package pooling_test

import (
	"context"
	"fmt"
	"log"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/kernels/pooling"
	"github.com/suri/suri/stream"
)

func upload[T any](s stream.Stream, xs ...T) acc.Buffer[T] {
	b := acc.AllocOn[T](s, len(xs))
	acc.Upload(s, b, xs)
	return b
}

func ExampleSum() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, _ := a.NewStream()

	rows := pooling.Rows{Lines: upload[float32](s, 1, 2, 0, 0, 10, 20, 0, 0, 100, 200, 0, 0), Stride: 4}
	out := acc.AllocOn[float32](s, 4)
	pooling.Sum(s, out, rows, pooling.Bags{
		Slots:    upload[int64](s, 0, 2, 1),
		Offsets:  upload[int32](s, 0, 2, 3),
		Features: upload(s, pooling.Feature{Width: 2, Stride: 2}),
		MaxWidth: 2,
	})

	sums := make([]float32, 4)
	acc.Download(s, sums, out)
	fmt.Println(s.Sync(context.Background()), sums)
	// Output: <nil> [101 202 10 20]
}
