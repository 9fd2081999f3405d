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

// Two of a batch's three positions read the same row, which is updated once, from their sum.
func ExampleUpdater() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, _ := a.NewStream()

	rows := pooling.Rows{Lines: upload[float32](s, 1, 1, 0, 0, 2, 2, 0, 0), Stride: 4}
	slots := upload[int64](s, 0, 1) // the batch is slots 1, 0, 1; kernels.Unique finds such groups
	groups := pooling.Groups{
		Count: upload[int32](s, 2), Slots: slots, Keys: slots, KeyStep: 1,
		Offsets: upload[int32](s, 0, 1, 3), Order: upload[int32](s, 1, 0, 2), Inverse: upload[int32](s, 1, 0, 1),
		Tables: upload(s, pooling.Table{Width: 2}),
	}
	var u pooling.Updater
	defer u.Free()
	grad := upload[float32](s, 1, 0, 0, 1, 1, 0)
	u.Update(s, rows, pooling.Bags{MaxWidth: 2}, groups, grad, pooling.Step{Number: 1, Method: pooling.SGD, LearningRate: 0.5})

	words := make([]float32, 8)
	acc.Download(s, words, rows.Lines)
	fmt.Println(s.Sync(context.Background()), words[:2], words[4:6])
	// Output: <nil> [1 0.5] [1 2]
}
